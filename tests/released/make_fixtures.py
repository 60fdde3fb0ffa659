"""Makes the fixtures of one release, with that release's own code. They are made once and never again.

PYTHONPATH=CHECKOUT:CHECKOUT/attacks:CHECKOUT/pipelines python make_fixtures.py COMMIT CHECKOUT

The version and the entry points come from the installed package, so that must be the same release.
"""

import contextlib
import gzip
import importlib
import inspect
import itertools
import json
import pickle
import pkgutil
import re
import shutil
import string
import sys
import tempfile
from pathlib import Path

import joblib
import observe
import torch
import transformers
from released_models import (
    FIXTURES,
    MODELS,
    RELEASES,
    chinese_model,
    labels_only_model,
    multi_label_model,
    review_model,
    spam_model,
)
from released_texts import (
    CHINESE,
    CHINESE_NEIGHBORS,
    GERMAN_HAM,
    GERMAN_SPAM,
    NEIGHBORS,
    ODD,
    OTHER_LANGUAGES,
    shipped,
)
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

TEXTS, LEANINGS = shipped("reviews")
LABELS = [int(one == "positive") for one in LEANINGS]
TRAIN, CLEAN, UNSEEN = TEXTS[:120], TEXTS[120:335], TEXTS[335:]
OWN_SIGNALS = {"4cff8d3": "released_inputs", "ef7be17": "released_signals"}
MANUAL_NAMES = [  # what the manual shows below the packages' top level, from format 2 on
    "fgws_attacks.evasions:evade",
    "fgws_attacks.recipes:Recipe",
    "fgws_attacks.searches.greedy:greedy",
    "fgws_attacks.searches.ranking:importance",
    "fgws_detect.detectors.combined.signals:Signal",
    "fgws_detect.detectors.combined.signals:VariantSignal",
    "fgws_detect.languages:Language",
    "fgws_detect.text:Edit",
    "fgws_pipelines.spark:annotate",
]


def write(path, value):
    Path(path).write_text(json.dumps(value, ensure_ascii=False) + "\n", encoding="utf-8")


def successes(model, texts, recipe, **options):
    return [one for one in attack(model, texts, recipe=recipe, **options) if one.outcome == "success"]


def fit_weights(name, texts, labels):
    """Releases share their models, so one that is there stays."""
    if not (path := MODELS / f"{name}.json").exists():
        words, fitted = make_pipeline(CountVectorizer(), LogisticRegression(C=5)).fit(texts, labels)
        write(path, dict(zip(words.get_feature_names_out(), fitted.coef_[0].round(3), strict=True)))


def tiny_networks():
    words = {word for text in TRAIN for word in re.findall(r"[a-z]+|[^a-z ]", text.lower())}
    letters = [prefix + letter for prefix in ("", "##") for letter in string.ascii_lowercase]
    tokens = dict.fromkeys(["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *letters, *sorted(words)])
    sizes = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 32}
    torch.manual_seed(0)
    config = transformers.BertConfig(vocab_size=len(tokens), max_position_embeddings=192, **sizes)
    transformers.BertModel(config).save_pretrained("encoder")
    transformers.BertTokenizer(vocab={token: i for i, token in enumerate(tokens)}).save_pretrained("encoder")
    if not (MODELS / "network").exists():
        options = Training(method="plain", epochs=40, learning_rate=1e-2, device="cpu")
        harden("encoder", TRAIN, LABELS[:120], "trained", options)
        (MODELS / "network").mkdir()
        for name in ("config.json", "model.safetensors", "tokenizer.json", "tokenizer_config.json"):
            shutil.copy(f"trained/{name}", MODELS / "network")
    shutil.copytree(MODELS / "network", "network")


def review_detectors(signals):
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
        "fgws-train": fd.FGWSDetector(review_model, train=TRAIN, neighbors=NEIGHBORS).fit(*mixed),
        "combined": calibrate(review_model, CLEAN, max_seconds=None, allow=["heroine"], **train),
        "combined-clean": fd.AdversarialDetector(review_model).fit(CLEAN),
        "guarded-class": calibrate(review_model, CLEAN, fpr={1: 0.1}, recipes=["pwws"], max_seconds=None),
        "spotter": combined(spotter="encoder", **train),
        "some-signals": combined(signals=["margin", "suspects", "masked"], neighbors=NEIGHBORS, **train),
        "own-signals": combined(signals=["margin", signals.Shouting(), signals.WithoutLastWord()], **train),
        "confidence": rivals.ConfidenceDetector(review_model).fit(CLEAN),
        "wdr": rivals.WDRDetector(review_model).fit(*mixed, groups),
    }
    in_chinese = {"language": "zh", "neighbors": CHINESE_NEIGHBORS}
    pairs = list(itertools.pairwise(CLEAN[:121]))
    return {name: (one, "review_model", "en") for name, one in english.items()} | {
        "pairs": (fd.AdversarialDetector(review_model).fit(pairs), "review_model", "pairs"),
        "chinese": (
            calibrate(chinese_model, CHINESE[:170], language="zh", max_seconds=None),
            "chinese_model",
            "zh",
        ),
        "chinese-fgws": (
            fd.FGWSDetector(chinese_model, **in_chinese).fit(CHINESE[:170]),
            "chinese_model",
            "zh",
        ),
        "rde": (rivals.RDEDetector("network", train=TRAIN[:60], **exact).fit(CLEAN), "network", "en"),
        "gradmask": (rivals.GradMaskDetector("network", **exact).fit(CLEAN), "network", "en"),
    }


def review_steps(detector):
    unfitted = make_pipeline(TfidfVectorizer(), LogisticRegression(C=20))
    english = {
        "FGWSTransformer": fd.FGWSTransformer(neighbors=NEIGHBORS).fit(TRAIN),
        "TextNormalizer": fd.TextNormalizer(allow=["heroine"]).fit(TRAIN),
        "SpellingCorrector": fd.SpellingCorrector().fit(TRAIN),
        "DetectionFeatures": fd.DetectionFeatures(detector).fit(TRAIN),
        "AdversarialFilter": fd.AdversarialFilter(detector).fit(TRAIN),
        "GuardedClassifier": fd.GuardedClassifier(detector=detector).fit(TRAIN),
        "GuardedClassifier-trained": fd.GuardedClassifier(unfitted).fit(TEXTS[:335], LABELS[:335]),
    }
    return {name: (one, "en") for name, one in english.items()} | {
        "TextNormalizer-chinese": (fd.TextNormalizer("zh").fit(CHINESE[:170]), "zh")
    }


def review_texts():
    attacked = [
        one.text for recipe in ("pwws", "deepwordbug") for one in successes(review_model, UNSEEN, recipe)[:12]
    ]
    disguised = [one.text for one in successes(chinese_model, CHINESE[170:], "chinese", language="zh")[:12]]
    return {
        "en": [*UNSEEN, *attacked, "A superb and GREAT cast.", "A dreary, tiresome plot."],
        "pairs": list(zip(UNSEEN, UNSEEN[12:] + attacked[:12], strict=True)),
        "zh": [*CHINESE[170:], *disguised, "今天的外卖很可口。", "这次点的套餐让我扫兴。"],
    }


def filter_detectors(messages, labels):
    """As `review_detectors`, for what came with format 2. A model with no name is bundled."""
    clean, guard = messages[140:390], {"fpr": {"ham": 0.05}}
    train = {"train": messages[:140], "train_labels": labels[:140]}
    model = fd.as_model(spam_model, classes=["ham", "spam"])
    strict = fd.as_model(spam_model, classes=["ham", "spam"], threshold=0.3)
    several = fd.as_model(
        multi_label_model, classes=["spam", "complaint"], multi_label=True, threshold={"complaint": 0.8}
    )
    pipeline = make_pipeline(TfidfVectorizer(), LogisticRegression(C=50)).fit(*train.values())
    german = GERMAN_HAM[:110] + GERMAN_SPAM[:18]

    def fitted(model, texts, **options):
        return fd.AdversarialDetector(model, **guard | options).fit(texts)

    return {
        "guarded": (calibrate(model, clean, labels[140:390], **guard, **train), "spam_model", "messages"),
        "bundled": (fitted(pipeline, clean, **train), None, "messages"),
        "thresholded": (fitted(strict, clean), "spam_model", "messages"),
        "multi-label": (fitted(several, clean, fpr={"spam": 0.05}), "multi_label_model", "messages"),
        "labels-only": (fitted(labels_only_model, clean), "labels_only_model", "messages"),
        "german": (calibrate(model, german, language="de", fpr={"ham": 0.1}), "spam_model", "de"),
        "auto": (fitted(model, clean + german, language="auto"), "spam_model", "mixed"),
        "bundled-network": (fitted("network", CLEAN, fpr={1: 0.05}, precision="float32"), None, "long"),
    }


def filter_steps(detector, auto, messages, labels):
    unfitted = make_pipeline(TfidfVectorizer(), LogisticRegression(C=50))
    trained = fd.GuardedClassifier(unfitted, fpr={"ham": 0.05}, calibrator=calibrate)
    return {
        "GuardedClassifier-guarded": (fd.GuardedClassifier(detector=detector), "messages"),
        "GuardedClassifier-guarded-trained": (trained.fit(messages[:390], labels[:390]), "messages"),
        "GuardedClassifier-auto": (fd.GuardedClassifier(detector=auto, repair="none"), "mixed"),
        "TextNormalizer-german": (fd.TextNormalizer("de").fit(GERMAN_HAM[:110]), "de"),
        "TextNormalizer-auto": (fd.TextNormalizer("auto"), "mixed"),
    }


def filter_texts(messages, labels):
    """Honest rows, bad ones, and every evasion, so that each check is behind some flag."""
    from fgws_attacks.evasions import VARIANTS, evade

    def evaded(bad, harmless, language="en"):
        pairs = zip(VARIANTS, itertools.cycle(bad))
        return [evade(variant, text, harmless=harmless, language=language) for variant, text in pairs]

    unseen = messages[390:]
    ham, spam = (
        [text for text, label in zip(unseen, labels[390:], strict=True) if label == wanted]
        for wanted in ("ham", "spam")
    )
    attacked = [one.text for recipe in ("pwws", "deepwordbug") for one in successes(spam_model, spam, recipe)]
    lightly_padded = [f"{text} {' '.join(ham[:count])}" for text in spam[:3] for count in (1, 2, 4)]
    english = [*unseen, *evaded(spam, ham), *attacked, *lightly_padded, *ODD]
    german = [*GERMAN_HAM[110:], *GERMAN_SPAM[18:], *evaded(GERMAN_SPAM[18:], GERMAN_HAM[110:], "de"), *ODD]
    praise, blame = ([text for text in TRAIN if LABELS[TEXTS.index(text)] == label] for label in (1, 0))
    beyond_window = [" ".join(praise[at : at + 16] + blame[at : at + 14]) for at in (0, 16, 32)]
    return {
        "messages": english,
        "de": german,
        "mixed": [*english[::3], *german[::2], *OTHER_LANGUAGES],
        "long": [*UNSEEN[:12], *beyond_window, " ".join(praise[:24])],
    }


def cases(commit):
    """The detectors, the scikit-learn steps, and the texts that they are probed with."""
    fit_weights("reviews", TRAIN, LABELS[:120])
    tiny_networks()
    detectors = review_detectors(importlib.import_module(OWN_SIGNALS[commit]))
    steps, texts = review_steps(detectors["some-signals"][0]), review_texts()
    if RELEASES[commit] >= 2:
        messages, labels = shipped("messages")
        fit_weights("messages", messages[:140], labels[:140])
        detectors |= filter_detectors(messages, labels)
        steps |= filter_steps(detectors["guarded"][0], detectors["auto"][0], messages, labels)
        texts |= filter_texts(messages, labels)
    return detectors, steps, texts


def recorded_answers(commit, step, texts):
    found = observe.answers(step, texts)
    if isinstance(step, fd.GuardedClassifier):
        if RELEASES[commit] == 1:
            del found["label"]
        else:
            # What a guard does about a suspect row is policy. The label of an ordinary row may never move.
            del found["label_if_clean"]
            found["label"] = [
                row.label if row.verdict == "clean" and row.text == text else None
                for row, text in zip(step.inspect(texts), texts, strict=True)
            ]
    return found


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


def interface(commit, manual, detector, guard):
    joblib.dump(fd.as_model(review_model), "model.joblib")
    Path("rows.csv").write_text("text\nA dull film.\n")
    shutil.copytree(guard, "guard")
    public, calls = observe.public_objects(), ["detect", "normalize", "attack"]
    members = {name: observe.own_members(one) for name, one in public.items() if isinstance(one, type)}
    if RELEASES[commit] >= 2:
        calls.append("detect --repair")
        public |= {name: pkgutil.resolve_name(name) for name in MANUAL_NAMES}
        members = {name: shown_members(one, manual) for name, one in public.items() if isinstance(one, type)}
    forwarded = {
        "fgws_attacks:attack": Settings,
        "fgws_attacks:calibrate": fd.AdversarialDetector,
        "fgws_pipelines:RepairDoFn": public["fgws_pipelines:DetectDoFn"],
        "fgws_pipelines:DetectAdversarial": public["fgws_pipelines:DetectDoFn"],
    }
    transforms = ["DetectAdversarial", "RepairDoFn", "NormalizeDoFn", "AttackTexts"]
    return {
        "parameters": {name: observe.parameters(one) for name, one in public.items() if name[-5:] != "Error"},
        "options": {name: list(inspect.signature(one).parameters) for name, one in forwarded.items()},
        "members": members,
        "records": {name: observe.record_fields(one) for name, one in observe.records(detector).items()},
        "commands": observe.commands(main),
        "recipes": sorted(all_recipes()),
        "report": sorted(detector.report_),
        "columns": observe.output_columns(Path.cwd(), calls),
        "beam_columns": observe.beam_columns(Path.cwd(), transforms),
    }


def shown_members(kind, manual):
    """Those that the manual names, and scikit-learn's own verbs. The others are free to change."""
    code = " ".join(re.findall(r"```.*?```|`[^`]+`", manual, re.S))
    shown = {*re.findall(r"\w+", code), *dir(make_pipeline(CountVectorizer())), "fit_resample"}
    return {name: one for name, one in observe.own_members(kind).items() if name in shown}


def copy_programs(pages, checkout, folder):
    folder.mkdir()
    for name, page in pages.items():
        if blocks := re.findall(r"^```python\n(.*?)^```", page, re.M | re.S):
            (folder / f"{name}.txt").write_text("\n".join(blocks), encoding="utf-8")
    for script in checkout.glob("pipelines/examples/*.py"):
        shutil.copy(script, folder / f"{script.stem}.txt")
    for pipeline in checkout.glob("pipelines/examples/*.yaml"):
        shutil.copy(pipeline, folder)


def make(commit, checkout, out):
    detectors, steps, texts = cases(commit)
    expected, named = {"texts": texts, "saved": {}, "pickles": {}}, set()
    (out / "pickles").mkdir(parents=True)
    for name, (detector, model, probes) in detectors.items():
        if name != "own-signals":  # only a signal with an entry point can be saved
            detector.save(out / "saved" / name, bundle_model=model is None)
            found = recorded_answers(commit, detector, texts[probes])
            expected["saved"][name] = {"model": model, "texts": probes, "answers": found}
    pickled = {name: (one, probes) for name, (one, _, probes) in detectors.items()}
    if commit == "4cff8d3":  # it could not pickle an RDEDetector that had been used
        del pickled["rde"]
    for name, (step, probes) in (pickled | steps).items():
        # Used before it is pickled, so that its caches are in the file.
        expected["pickles"][name] = {
            "texts": probes,
            "answers": recorded_answers(commit, step, texts[probes]),
        }
        joblib.dump(step, out / f"pickles/{name}.joblib", compress=("xz", 6))
        named |= named_classes(step)
    (out / "expected.json.gz").write_bytes(gzip.compress(json.dumps(expected).encode(), mtime=0))
    paths = [checkout / "README.md", *checkout.glob("docs/*.md")]
    pages = {path.stem: path.read_text(encoding="utf-8") for path in paths}
    found = interface(commit, "\n".join(pages.values()), detectors["combined"][0], out / "saved/fgws")
    write(out / "interface.json", found | {"pickled_classes": sorted(named)})
    copy_programs(pages, checkout, out / "programs")


def assert_imported_from(checkout):
    for name, module in list(sys.modules.items()):
        if name.startswith("fgws_") and (path := vars(module).get("__file__")):
            assert Path(path).resolve().is_relative_to(checkout), (
                f"{name} is {path}: put {checkout} on PYTHONPATH"
            )


if __name__ == "__main__":
    commit, checkout = sys.argv[1], Path(sys.argv[2]).resolve()
    assert_imported_from(checkout)
    assert not (FIXTURES / commit).exists(), f"{commit} is pinned already"
    with tempfile.TemporaryDirectory() as temporary, contextlib.chdir(temporary):
        make(commit, checkout, Path(temporary, "made"))
        assert_imported_from(checkout)
        shutil.copytree("made", FIXTURES / commit)
