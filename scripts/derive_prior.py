"""Write fgws_detect/detectors/combined/data/prior.json: the networks that calibration starts from.

    python scripts/derive_prior.py DATA CACHE

DATA holds NAME/train.jsonl.gz for each set below, with `text` and `label`; no other split is read. In each task a
victim is attacked on rows that it did not learn from. Only weights are written: no word and no text. The folder
CACHE keeps each task's attacks; empty it when the attacks change. Needs the torch extra.
"""

import gzip
import json
import re
import sys
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import joblib
import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.utils.class_weight import compute_sample_weight

from fgws_attacks import resources
from fgws_attacks.api import attack_rows
from fgws_attacks.calibration.attacking import QUERIES_A_ROW, Attacker, Target
from fgws_attacks.calibration.fluent import MASKED_LM, RECIPES
from fgws_attacks.calibration.guide import Guide
from fgws_attacks.calibration.memory import RememberingModel
from fgws_attacks.calibration.suite import default_suite, suite_of
from fgws_attacks.models.masked_lm import MaskedLM
from fgws_attacks.settings import Settings
from fgws_detect import as_model
from fgws_detect.detectors.combined import prior
from fgws_detect.detectors.combined.checks import Learned
from fgws_detect.detectors.combined.domain import Domain
from fgws_detect.detectors.combined.evidence import Evidence
from fgws_detect.detectors.combined.gathering import gather
from fgws_detect.detectors.combined.signals import get_signals
from fgws_detect.detectors.combined.signals.base import Features, joined
from fgws_detect.detectors.combined.signals.opening import imitated_triggers
from fgws_detect.detectors.combined.training import changed_words
from fgws_detect.detectors.combined.word_model import FEATURES, WordModel
from fgws_detect.detectors.options import WordOptions
from fgws_detect.languages import get_language
from fgws_detect.models import Model
from fgws_detect.models.labels import given_outcomes

TARGET = Path(__file__).parents[1] / "fgws_detect/detectors/combined/data/prior.json"
DISTILBERT = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
SMALL_SAMPLE = 500


class Task(NamedTuple):
    data: str
    victim: str
    rows: int
    has_train: bool = True
    language: str = "en"
    weight: float = 1.0


TASKS = [
    Task("imdb", "distilbert", 400, weight=3),
    Task("sst2", "embeddings", 500, weight=2),
    Task("sst2", "characters", 300, has_train=False),
    Task("sst2", "words", 300),
    Task("vader_tweets", "embeddings", 300, has_train=False),
    Task("ag_news", "embeddings", 200),
    Task("ag_news", "labels", 200, has_train=False),
    Task("offensive_tweets", "words", 300),
    Task("offensive_de", "words", 200, language="de", weight=0.5),
    Task("waimai", "characters", 120, language="zh", weight=0.5),
]


def read(data: Path, name: str) -> tuple[list[Any], list[int]]:
    with gzip.open(data / name / "train.jsonl.gz") as lines:
        rows = [json.loads(line) for line in lines][:5000]
    return [row["text"] for row in rows], [row["label"] for row in rows]


def mean_embeddings(texts: list[str]) -> np.ndarray:
    """Quick, and with a transformer's quirks on rare and misspelt words."""
    helper = resources.load(MaskedLM, MASKED_LM, Settings(precision="float32"))
    table = helper.network.get_input_embeddings().weight.detach().cpu().numpy()
    return np.array(
        [table[ids].mean(axis=0) for ids in helper.tokenizer([f" {t.lower()}" for t in texts])["input_ids"]]
    )


def victim(kind: str, texts: list[str], labels: list[int]) -> Model:
    if kind == "distilbert":
        return as_model(DISTILBERT)
    if kind == "embeddings":
        steps: tuple[Any, ...] = (
            FunctionTransformer(mean_embeddings),
            StandardScaler(),
            LogisticRegression(C=0.02, max_iter=300),
        )
    else:
        grams: dict[str, Any] = {"analyzer": "char_wb", "ngram_range": (1, 4)} if kind == "characters" else {}
        steps = TfidfVectorizer(min_df=2, sublinear_tf=True, **grams), LogisticRegression(C=10, max_iter=300)
    fitted = make_pipeline(*steps).fit(texts, labels)
    return (
        as_model(fitted.predict, classes=fitted.classes_, outputs="labels")
        if kind == "labels"
        else as_model(fitted)
    )


def attacks(task: Task, model: RememberingModel, guide: Any, clean: list[str]) -> list[tuple[Any, Any]]:
    """Originals and attacks. A cheap victim gets the whole search of one stage a row, and any other a guided one."""
    settings = Settings(language=task.language, precision="float32", max_edits=0.3, budget=150)
    fluent = [recipe for recipe in RECIPES.values() if task.language in recipe.languages]
    suite = [*default_suite("combined", settings), *suite_of(fluent)]
    suite = [stage for stage in suite if model.has_scores or not stage.min_confidence]
    if task.victim in ("distilbert", "labels"):
        attacker = Attacker(model, replace(settings, budget=QUERIES_A_ROW), None)
        attacker.guide = guide()
        attacker.run(suite, [Target(text, None) for text in clean], 7 * len(clean), lambda done: None)
        return list(
            dict.fromkeys((text, one.text) for text, found in attacker.found.items() for one in found)
        )
    rows = [(number, text, None) for number, text in enumerate(clean)]
    return [
        (result.original, result.text)
        for first, (recipe, confidence) in enumerate(suite)
        for result in attack_rows(
            model, rows[first :: len(suite)], recipe, replace(settings, min_confidence=confidence)
        )
        if result.edits and result.prediction != result.label
    ]


def evidence_of(task: Task, data: Path, cache: Path) -> tuple[Evidence, list[str]]:
    """Of a task's clean texts and attacks, with the original of each."""
    texts, labels = read(data, task.data)
    clean, texts, labels = texts[: task.rows], texts[task.rows :], labels[task.rows :]
    if task.victim == "distilbert":
        # It has learned SST-2 by heart, so it is shown the closing lines of reviews.
        ends = (re.split(r"(?<=[.!?])\s+|<br />", text.strip())[-1] for text in [*clean, *texts])
        clean, (texts, labels) = [end for end in ends if 40 < len(end) < 130][: task.rows], read(data, "sst2")
    model, language = RememberingModel(victim(task.victim, texts, labels)), get_language(task.language)
    name = f"{task.data}-{task.victim}"
    model.learn_outputs(clean)
    model.keep_in(cache / f"{name}.answers", clean)
    known = slice(None if task.has_train else SMALL_SAMPLE)
    texts, holds = texts[known], given_outcomes(model, labels[known])
    unguarded = np.zeros(model.outcome_count, dtype=bool)
    domain = Domain.learn(
        model, texts, holds, language, WordOptions(), guarded=unguarded, is_training_text=task.has_train
    )
    if not (kept := cache / f"{name}.joblib").exists():
        joblib.dump(
            attacks(task, model, partial(Guide.learn, model, texts, holds, language, asks=True), clean), kept
        )
    pairs = joblib.load(kept)
    triggers = imitated_triggers(model, domain.vocabulary.class_scores, clean[: len(pairs) // 4], 0)
    pairs += [(clean[row], text) for row, text in triggers.items()][: len(pairs) // 10]
    print(f"{name}: {len(clean)} clean texts, {len(pairs)} attacks", flush=True)
    originals, attacked = zip(*pairs, strict=True)
    return gather([*clean, *attacked], model, domain, WordModel()), [*clean, *originals]


def fitted(
    tables: list[Features], truths: list[np.ndarray], *, balanced: bool, penalty: float
) -> dict[str, Any]:
    """One network for all tasks, each standardised by its own clean rows. The spotter's features are left out."""
    names = [name for name in tables[0] if "spotted" not in name]
    spread = {name: float(np.mean([table[name].std() for table in tables])) for name in names}
    standardised, weights = [], []
    for task, table, truth in zip(TASKS, tables, truths, strict=True):
        own = {name: table[name] for name in names}
        standardised.append(
            dict(zip(names, prior.untrained(own, ~truth, spread).standardised(own).T, strict=True))
        )
        weights.append(
            task.weight / len(truth) * compute_sample_weight("balanced" if balanced else None, truth)
        )
    X, y, weight = joined(standardised), np.concatenate(truths), np.concatenate(weights)
    blank = replace(prior.untrained(X, ~y, {}), mean=np.zeros(len(names)), scale=np.ones(len(names)))
    mlp = blank.refitted(X, y, weight / weight.mean(), trust=1, penalty=penalty, members=5, seed=0)
    alive = np.abs(mlp.output) * np.linalg.norm(mlp.hidden, axis=0) > 1e-3
    arrays = {
        "hidden": mlp.hidden[:, alive],
        "hidden_bias": mlp.hidden_bias[alive],
        "output": mlp.output[alive],
    }
    return {
        "spread": {name: round(value, 4) for name, value in spread.items()},
        **{name: values.round(4).tolist() for name, values in arrays.items()},
        "bias": round(mlp.bias, 4),
    }


def write(networks: dict[str, Any]) -> None:
    TARGET.write_text(json.dumps(networks, separators=(",", ":")) + "\n")
    prior.shipped.cache_clear()


def main(data: Path, cache: Path) -> None:
    """The word model comes first, since the signals are computed from its answers."""
    tasks = [evidence_of(task, data, cache) for task in TASKS]
    changed = [
        np.concatenate([changed_words(own, *row) for row in enumerate(originals)]) == 1
        for own, originals in tasks
    ]
    words = [{name: own.word_features[name] for name in FEATURES} for own, _ in tasks]
    write(networks := {"words": fitted(words, changed, balanced=False, penalty=0.1)})

    check, free, both = Learned(get_signals(None)), [], []
    for (own, _), table, truth in zip(tasks, words, changed, strict=True):
        judged = replace(own, word_log_odds=prior.prior("words", table, ~truth, []).log_odds(table))
        free.append(check.free_features(judged))
        both.append(check.inputs(judged))
    attacked = [
        np.array([text != original for text, original in zip(own.texts, originals, strict=True)])
        for own, originals in tasks
    ]
    stages = {"first": free, "second": both}
    write(
        networks
        | {name: fitted(tables, attacked, balanced=True, penalty=1.0) for name, tables in stages.items()}
    )


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
