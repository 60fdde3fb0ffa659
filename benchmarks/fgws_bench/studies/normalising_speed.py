"""How fast the English normaliser is on one core: beside a TF-IDF model, and on one very long text."""

import random
import string
import time
from collections.abc import Callable
from typing import Any

from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from fgws_detect import TextNormalizer

from ..context import Context
from ..datasets import load_split

CLEAN = ("sst2", "sms_spam", "offensive_tweets", "email_spam")
SIZE = 2_000_000
REPEATS = (
    "a ",
    "a.",
    "a*",
    "a\u200b",
    "\u202ea",
    "a\u0336",
    "еa ",
    "ｇ",
    "<a ",
    "b4d ",
    "wonder ful ",
    "terible ",
)


def seconds(work: Callable[[Any], Any], texts: list[Any]) -> float:
    start = time.process_time()
    work(texts)
    return time.process_time() - start


def beside_model(context: Context, name: str) -> dict[str, float]:
    """Microseconds a text. The test texts are new to both, as in a stream that has run for a moment."""
    train, validation, test = (
        load_split(context.data, name, part) for part in ("train", "validation", "test")
    )
    model = make_pipeline(TfidfVectorizer(ngram_range=(1, 2)), LogisticRegression()).fit(*train)
    normalizer = TextNormalizer().fit(train[0])
    normalizer.explain(validation[0])
    works = {"model": model.predict_proba, "normalizer": normalizer.explain, "again": normalizer.explain}
    return {key: round(1e6 * seconds(work, test[0]) / len(test[0])) for key, work in works.items()}


def run(context: Context) -> dict[str, Any]:
    explain = TextNormalizer().explain
    figures: dict[str, Any] = {
        "first_plain_text_seconds": round(seconds(explain, ["a wonderful film"]), 2),
        "first_typo_seconds": round(seconds(explain, ["a wodnerful flim"]), 2),
        "microseconds": {name: beside_model(context, name) for name in CLEAN},
    }
    units = {
        "prose": " ".join(map(str, load_split(context.data, "sst2", "train")[0])),
        "random": "".join(random.Random(0).choices(string.ascii_lowercase + "    ", k=SIZE)),
        **{ascii(unit): unit for unit in REPEATS},
    }
    figures["long_text_seconds"] = {
        name: round(seconds(explain, [(unit * (SIZE // len(unit) + 1))[:SIZE]]), 2)
        for name, unit in units.items()
    }
    return figures
