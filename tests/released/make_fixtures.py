"""Made the fixtures. It is kept to show how, and runs only with the code of commit 4cff8d3 installed.

python make_fixtures.py CHECKOUT_OF_THAT_COMMIT
"""

import contextlib
import gzip
import inspect
import itertools
import json
import pickle
import re
import shutil
import string
import sys
import tempfile
from importlib.resources import files
from pathlib import Path
from random import Random

import joblib
import observe
import released_inputs as inputs
import torch
import transformers
from released_inputs import FIXTURES, chinese_model, review_model
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

import fgws_detect as fd
from fgws_attacks import attack, calibrate
from fgws_attacks.hardening.api import harden
from fgws_attacks.hardening.options import Training
from fgws_attacks.recipes import all_recipes
from fgws_attacks.settings import Settings
from fgws_detect import rivals
from fgws_detect.cli.main import main

ROWS = [json.loads(line) for line in files("fgws_attacks").joinpath("data/reviews.jsonl").open("rb")]
TEXTS, LABELS = [row["text"] for row in ROWS], [int(row["label"] == "positive") for row in ROWS]
TRAIN, CLEAN, UNSEEN = TEXTS[:120], TEXTS[120:335], TEXTS[335:]


def write(name, value):
    (FIXTURES / name).write_text(json.dumps(value, ensure_ascii=False) + "\n", encoding="utf-8")


def successes(model, texts, recipe, **options):
    return [one for one in attack(model, texts, recipe=recipe, **options) if one.outcome == "success"]


def tiny_networks(scratch):
    words = {word for text in TRAIN for word in re.findall(r"[a-z]+|[^a-z ]", text.lower())}
    letters = [prefix + letter for prefix in ("", "##") for letter in string.ascii_lowercase]
    tokens = dict.fromkeys(["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *letters, *sorted(words)])
    sizes = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 32}
    torch.manual_seed(0)
    config = transformers.BertConfig(vocab_size=len(tokens), max_position_embeddings=192, **sizes)
    transformers.BertModel(config).save_pretrained("encoder")
    transformers.BertTokenizer(vocab={token: i for i, token in enumerate(tokens)}).save_pretrained("encoder")
    options = Training(method="plain", epochs=40, learning_rate=1e-2, device="cpu")
    harden("encoder", TRAIN, LABELS[:120], scratch / "trained", options)
    Path("network").mkdir()
    for name in ("config.json", "model.safetensors", "tokenizer.json", "tokenizer_config.json"):
        shutil.copy(scratch / "trained" / name, "network")


def chinese_texts():
    subjects = ["这家店的菜", "今天的外卖", "酒店的早餐", "楼下的面条", "他们家的饺子", "这次点的套餐"]
    verdicts = [
        "很好吃",
        "非常新鲜",
        "让人满意",
        "看着很干净",
        "太难吃了",
        "让我失望",
        "味道很差",
        "实在糟糕",
    ]
    endings = ["。", "，送得也快。", "，价格一般。", "，朋友也这么说。"]
    texts = ["".join(parts) for parts in itertools.product(subjects, verdicts, endings)]
    Random(0).shuffle(texts)
    return texts


def detectors(chinese):
    """By name: the fitted detector, the name of its model, and that of its texts."""
    made = successes(review_model, CLEAN[:90], "pwws")
    mixed = (CLEAN + [one.text for one in made], [0] * len(CLEAN) + [1] * len(made))
    groups = [*range(len(CLEAN)), *(CLEAN.index(one.original) for one in made)]
    train = {"train": TRAIN, "train_labels": LABELS[:120]}
    exact = {"precision": "float32"}

    def combined(**options):
        return fd.AdversarialDetector(review_model, **options).fit(*mixed, groups)

    english = {
        "fgws": fd.FGWSDetector(review_model).fit(CLEAN),
        "fgws-train": fd.FGWSDetector(review_model, train=TRAIN, neighbors=inputs.NEIGHBORS).fit(*mixed),
        "combined": calibrate(review_model, CLEAN, max_seconds=None, allow=["heroine"], **train),
        "combined-clean": fd.AdversarialDetector(review_model).fit(CLEAN),
        "guarded-class": calibrate(review_model, CLEAN, fpr={1: 0.1}, recipes=["pwws"], max_seconds=None),
        "spotter": combined(spotter="encoder", **train),
        "some-signals": combined(
            signals=["margin", "suspects", "masked"], neighbors=inputs.NEIGHBORS, **train
        ),
        "own-signals": combined(signals=["margin", inputs.Shouting(), inputs.WithoutLastWord()], **train),
        "confidence": rivals.ConfidenceDetector(review_model).fit(CLEAN),
        "wdr": rivals.WDRDetector(review_model).fit(*mixed, groups),
    }
    in_chinese = {"language": "zh", "neighbors": inputs.CHINESE_NEIGHBORS}
    pairs = list(itertools.pairwise(CLEAN[:121]))
    return {name: (one, "review_model", "en") for name, one in english.items()} | {
        "pairs": (fd.AdversarialDetector(review_model).fit(pairs), "review_model", "pairs"),
        "chinese": (
            calibrate(chinese_model, chinese, language="zh", max_seconds=None),
            "chinese_model",
            "zh",
        ),
        "chinese-fgws": (fd.FGWSDetector(chinese_model, **in_chinese).fit(chinese), "chinese_model", "zh"),
        "rde": (rivals.RDEDetector("network", train=TRAIN[:60], **exact).fit(CLEAN), "network", "en"),
        "gradmask": (rivals.GradMaskDetector("network", **exact).fit(CLEAN), "network", "en"),
    }


def steps(detector, chinese):
    unfitted = make_pipeline(TfidfVectorizer(), LogisticRegression(C=20))
    english = {
        "FGWSTransformer": fd.FGWSTransformer(neighbors=inputs.NEIGHBORS).fit(TRAIN),
        "TextNormalizer": fd.TextNormalizer(allow=["heroine"]).fit(TRAIN),
        "SpellingCorrector": fd.SpellingCorrector().fit(TRAIN),
        "DetectionFeatures": fd.DetectionFeatures(detector).fit(TRAIN),
        "AdversarialFilter": fd.AdversarialFilter(detector).fit(TRAIN),
        "GuardedClassifier": fd.GuardedClassifier(detector=detector).fit(TRAIN),
        "GuardedClassifier-trained": fd.GuardedClassifier(unfitted).fit(TEXTS[:335], LABELS[:335]),
    }
    return {name: (one, "en") for name, one in english.items()} | {
        "TextNormalizer-chinese": (fd.TextNormalizer("zh").fit(chinese), "zh")
    }


def named_classes(step):
    """What opening the pickle of `step` imports from our packages."""
    found = set()

    class Noting(pickle.Unpickler):
        def find_class(self, module, name):
            found.add(f"{module}:{name}")
            return super().find_class(module, name)

    with tempfile.TemporaryFile() as file:
        pickle.dump(step, file)
        file.seek(0)
        Noting(file).load()
    return {name for name in found if name.startswith("fgws_")}


def interface(detector, scratch):
    joblib.dump(fd.as_model(review_model), scratch / "model.joblib")
    (scratch / "rows.csv").write_text("text\nA dull film.\n")
    shutil.copytree("saved/fgws", scratch / "guard")
    public = observe.public_objects()
    forwarded = {
        "fgws_attacks:attack": Settings,
        "fgws_attacks:calibrate": fd.AdversarialDetector,
        "fgws_pipelines:RepairDoFn": public["fgws_pipelines:DetectDoFn"],
        "fgws_pipelines:DetectAdversarial": public["fgws_pipelines:DetectDoFn"],
    }
    return {
        "parameters": {name: observe.parameters(one) for name, one in public.items() if name[-5:] != "Error"},
        "options": {name: list(inspect.signature(one).parameters) for name, one in forwarded.items()},
        "members": {name: observe.own_members(one) for name, one in public.items() if isinstance(one, type)},
        "records": {name: observe.record_fields(one) for name, one in observe.records(detector).items()},
        "commands": observe.commands(main),
        "recipes": sorted(all_recipes()),
        "report": sorted(detector.report_),
        "columns": observe.output_columns(scratch),
        "beam_columns": observe.beam_columns(scratch),
    }


def copy_programs(release):
    Path("programs").mkdir()
    for page in [release / "README.md", *release.glob("docs/*.md")]:
        if blocks := re.findall(r"^```python\n(.*?)^```", page.read_text(encoding="utf-8"), re.M | re.S):
            Path(f"programs/{page.stem}.txt").write_text("\n".join(blocks), encoding="utf-8")
    for script in release.glob("pipelines/examples/*.py"):
        shutil.copy(script, f"programs/{script.stem}.txt")


def make(release, scratch):
    fitted = make_pipeline(CountVectorizer(), LogisticRegression(C=5)).fit(TRAIN, LABELS[:120])
    write(
        "weights.json", dict(zip(fitted[0].get_feature_names_out(), fitted[1].coef_[0].round(3), strict=True))
    )
    tiny_networks(scratch)
    chinese = chinese_texts()
    attacked = [
        one.text for recipe in ("pwws", "deepwordbug") for one in successes(review_model, UNSEEN, recipe)[:12]
    ]
    disguised = [one.text for one in successes(chinese_model, chinese[170:], "chinese", language="zh")[:12]]
    texts = {
        "en": [*UNSEEN, *attacked, "A superb and GREAT cast.", "A dreary, tiresome plot."],
        "pairs": list(zip(UNSEEN, UNSEEN[12:] + attacked[:12], strict=True)),
        "zh": [*chinese[170:], *disguised, "今天的外卖很可口。", "这次点的套餐让我扫兴。"],
    }
    made, expected, named = detectors(chinese[:170]), {"texts": texts, "saved": {}, "pickles": {}}, set()
    Path("pickles").mkdir()
    for name, (detector, model, language) in made.items():
        if name != "own-signals":
            detector.save(f"saved/{name}")
            found = observe.answers(detector, texts[language])
            expected["saved"][name] = {"model": model, "texts": language, "answers": found}
    # The release could not pickle an RDEDetector that had been used.
    pickled = {name: (one, language) for name, (one, _, language) in made.items() if name != "rde"}
    for name, (step, language) in (pickled | steps(made["some-signals"][0], chinese[:170])).items():
        expected["pickles"][name] = {"texts": language, "answers": observe.answers(step, texts[language])}
        joblib.dump(step, f"pickles/{name}.joblib", compress=("xz", 6))
        named |= named_classes(step)
    (FIXTURES / "expected.json.gz").write_bytes(gzip.compress(json.dumps(expected).encode(), mtime=0))
    write("interface.json", interface(made["combined"][0], scratch) | {"pickled_classes": sorted(named)})
    copy_programs(release)
    shutil.rmtree("encoder")


if __name__ == "__main__":
    checkout = Path(sys.argv[1]).resolve()
    shutil.rmtree(FIXTURES, ignore_errors=True)
    FIXTURES.mkdir()
    with tempfile.TemporaryDirectory() as temporary, contextlib.chdir(FIXTURES):
        make(checkout, Path(temporary))
