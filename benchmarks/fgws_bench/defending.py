"""What the studies of the normaliser share: its rivals, attacks kept for a rerun, and the measures."""

import json
import re
import unicodedata
from collections.abc import Callable, Sequence
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from rapidfuzz.distance import Levenshtein

from fgws_attacks import attack
from fgws_attacks.recipes import Recipe
from fgws_detect import SpellingCorrector, TextNormalizer
from fgws_detect.arrays import Floats
from fgws_detect.errors import require
from fgws_detect.models import Label, Model
from fgws_detect.text import Text

Defence = Callable[[Any], list[Any]]
"""Texts in, texts out."""


def symspell(texts: Sequence[str]) -> list[str]:
    """SymSpell as it comes: each run of letters becomes the commonest word at the least distance, up to two."""
    return [re.sub(r"[^\W\d_]+(?:'[a-z]+)?", lambda word: _symspell_word(word[0]), text) for text in texts]


@cache
def _symspell_index() -> Any:
    from symspellpy import SymSpell

    index = SymSpell()
    index.load_dictionary(
        str(files("symspellpy") / "frequency_dictionary_en_82_765.txt"), 0, 1, encoding="utf-8-sig"
    )
    return index


@cache
def _symspell_word(word: str) -> str:
    from symspellpy import Verbosity

    best = _symspell_index().lookup(word, Verbosity.TOP, include_unknown=True, transfer_casing=True)[0]
    return word if best.term.lower() == word.lower() else str(best.term)


def ftfy_nfkc(texts: Sequence[str]) -> list[str]:
    ftfy = require("ftfy", "bench")
    return [unicodedata.normalize("NFKC", ftfy.fix_text(text)) for text in texts]


DEFENCES = ("normalizer", "spelling", "symspell", "ftfy", "guarded")


def text_defence(name: str, language: str, train: Sequence[Text]) -> Defence:
    if name == "normalizer":
        return TextNormalizer(language).fit(train).transform
    if name == "spelling":
        return SpellingCorrector().fit(train).transform
    rival = {"symspell": symspell, "ftfy": ftfy_nfkc}[name]
    return lambda texts: [rival([text])[0] if isinstance(text, str) else tuple(rival(text)) for text in texts]


class Defended(Model):
    """The whole pipeline as an attacker meets it."""

    def __init__(self, defence: Defence, model: Model) -> None:
        self._defence, self._model = defence, model
        self.precision, self.unknown = model.precision, model.unknown

    @property
    def classes(self) -> tuple[Label, ...]:
        return self._model.classes

    def _log_probs(self, texts: list[Text], exact: bool) -> Floats:
        return self._model.log_probs(self._defence(texts), exact=exact)

    def bundle(self, folder: Path) -> str:
        raise NotImplementedError("a study's victim is never saved")


class Attacked(NamedTuple):
    """A row that the model had right."""

    original: str
    text: str
    label: int
    success: bool
    queries: int


def attacked(
    path: Path, model: Model, sample: tuple[list[Text], list[int]], recipe: str | Recipe, **options: Any
) -> list[Attacked]:
    """Run the attack, or read it from `path` if it has been run before."""
    if not path.exists():
        results = attack(model, *sample, recipe=recipe, **options)
        rows = [
            (r.original, r.text, r.label, r.outcome == "success", r.queries) for r in results if not r.reason
        ]
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(rows), encoding="utf-8")
    return [Attacked(*row) for row in json.loads(path.read_text(encoding="utf-8"))]


def percent(hits: Sequence[Any]) -> float:
    return round(100 * float(np.mean(hits)), 2)


def are_right(model: Model, texts: Sequence[Text], labels: Sequence[int]) -> list[bool]:
    return model.decide(texts).hold(np.asarray(labels, dtype=np.intp)).tolist()


def attack_figures(rows: Sequence[Attacked]) -> dict[str, float]:
    successes, queries = [row.success for row in rows], [row.queries for row in rows]
    return {"attacked": len(rows), "success": percent(successes), "queries": round(float(np.mean(queries)))}


def flips_undone(model: Model, defence: Defence, rows: Sequence[Attacked]) -> dict[str, float]:
    flips = [row for row in rows if row.success]
    restored = defence([row.text for row in flips])
    return {
        "flips": len(flips),
        "undone": percent(are_right(model, restored, [row.label for row in flips])),
        "restored_exactly": percent(
            [text == row.original for text, row in zip(restored, flips, strict=True)]
        ),
    }


def share_changed(before: Sequence[Sequence[str]], after: Sequence[Sequence[str]]) -> float:
    """The edit distance as a percentage of the length: of characters for strings, of words for lists of them."""
    return round(100 * sum(map(Levenshtein.distance, before, after)) / sum(map(len, before)), 3)
