"""The English normaliser beside SymSpell and ftfy: harm to clean text, disguises undone, and attacks on the whole."""

from collections import Counter
from pathlib import Path
from typing import Any

from fgws_attacks.engine import Example, Steps, Trial
from fgws_attacks.recipes import Recipe
from fgws_attacks.recipes.textbugger import typos
from fgws_attacks.searches.greedy import greedy
from fgws_attacks.searches.ranking import importance
from fgws_detect import TextNormalizer, as_model
from fgws_detect.models import Model
from fgws_detect.text import Edit, Text

from ..context import Context
from ..datasets import load_split, read_records
from ..defending import (
    Defence,
    Defended,
    are_right,
    attack_figures,
    attacked,
    flips_undone,
    ftfy_nfkc,
    percent,
    share_changed,
    symspell,
)
from ..victims import DISTILBERT
from .common import tfidf_victim

ATTACKED, ATTACKED_DEFENDED = 150, 60


def _character_bugs(example: Example) -> Steps[Trial]:
    words = yield from importance(example, example.content_words, cover="")
    bugs = ([Edit(w.start, w.end, typo, w.field) for typo in typos(w.text, example.random)] for w in words)
    return (yield from greedy(example, bugs))


RECIPES: dict[str, str | Recipe] = {
    "invisible": "invisible",
    "deepwordbug": "deepwordbug",
    "textbugger-characters": Recipe("textbugger-characters", "Its typos alone", lambda *_: _character_bugs),
}


def harm(model: Model, sample: tuple[list[Any], list[int]], defences: dict[str, Defence]) -> dict[str, Any]:
    texts, labels = sample
    figures: dict[str, Any] = {"texts": len(texts)}
    for name, defence in defences.items():
        after = defence(texts)
        changed = [i for i, text in enumerate(texts) if after[i] != text]
        was_right, is_right = (
            sum(are_right(model, [version[i] for i in changed], [labels[i] for i in changed]))
            for version in (texts, after)
        )
        figures[name] = {
            "words_changed": share_changed(
                [text.split() for text in texts], [text.split() for text in after]
            ),
            "accuracy_change": round(100 * (is_right - was_right) / len(texts), 2),
        }
    return figures


def polar_tweets(data: Path) -> tuple[list[Text], list[int]]:
    rows = [
        (text, label // 2)
        for text, label in zip(*load_split(data, "tweeteval_sentiment", "validation"), strict=True)
        if label != 1
    ]
    return [text for text, _ in rows], [label for _, label in rows]


def human_disguises(data: Path, defence: Defence) -> dict[str, float]:
    """On the odd rows of NoisyHate. The even ones served to develop the normaliser."""
    rows = read_records(data / "outside" / "noisyhate.jsonl.gz")[1::2]
    restored = []
    for row, output in zip(rows, defence([row["text"] for row in rows]), strict=True):
        original, disguised, after = (
            Counter(text.lower().split()) for text in (row["original"], row["text"], output)
        )
        restored += [after[word] >= original[word] for word in original - disguised]
    return {"words": len(restored), "restored": percent(restored)}


def run(context: Context) -> dict[str, Any]:
    data, cache = context.data, context.cache / "normalising"
    model = as_model(DISTILBERT, device=context.device, precision=context.precision)
    ours = TextNormalizer().transform
    defences: dict[str, Defence] = {"normalizer": ours, "symspell": symspell, "ftfy": ftfy_nfkc}
    texts, labels = load_split(data, "sst2", "validation")
    clean = {
        "sst2": (model, (texts, labels)),
        "ag_news": (tfidf_victim(context, "ag_news"), load_split(data, "ag_news", "test")),
        "tweeteval": (model, polar_tweets(data)),
        "vader_tweets": (model, load_split(data, "vader_tweets", "test")),
    }
    figures: dict[str, Any] = {
        "clean": {name: harm(victim, sample, defences) for name, (victim, sample) in clean.items()},
        "noisyhate": {name: human_disguises(data, defence) for name, defence in defences.items()},
    }
    for name, recipe in RECIPES.items():
        rows = attacked(cache / f"{name}.json", model, (texts[:ATTACKED], labels[:ATTACKED]), recipe)
        fewer = texts[:ATTACKED_DEFENDED], labels[:ATTACKED_DEFENDED]
        through = attacked(cache / f"{name}-defended.json", Defended(ours, model), fewer, recipe)
        figures[name] = {
            "undefended": attack_figures(rows),
            **{defence: flips_undone(model, defences[defence], rows) for defence in defences},
            "defended": attack_figures(through),
        }
    return figures
