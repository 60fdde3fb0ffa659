"""The labelled rows that a detector is fitted on, and holding out whole groups of them for its threshold."""

from collections import Counter
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fgws_detect.errors import InputError
from fgws_detect.text import Text, as_rows

from .conformal import TooFewTextsError


class Examples(NamedTuple):
    texts: list[Text]
    attacked: NDArray[np.bool_]
    groups: NDArray[np.intp]
    """An original and its attacks have the same number."""
    labels: list[Any]
    """The task's labels; None where unknown."""

    def subset(self, keep: NDArray[Any]) -> "Examples":
        """`keep` is a mask or row numbers."""
        rows = np.arange(len(self.texts))[keep]
        texts, labels = [self.texts[i] for i in rows], [self.labels[i] for i in rows]
        return Examples(texts, self.attacked[rows], self.groups[rows], labels)

    def with_attacks(self, texts: list[Text], groups: NDArray[np.intp]) -> "Examples":
        attacked = np.r_[self.attacked, np.ones(len(texts), dtype=bool)]
        return Examples(
            self.texts + texts, attacked, np.r_[self.groups, groups], self.labels + [None] * len(texts)
        )

    @property
    def clean(self) -> list[Text]:
        return self.subset(~self.attacked).texts

    @property
    def originals(self) -> list[Text | None]:
        """A clean text is its own original. That of an attack is the only clean text of its group, if any."""
        clean = self.subset(~self.attacked)
        distinct = list(dict.fromkeys(zip(clean.groups.tolist(), clean.texts, strict=True)))
        sizes = Counter(group for group, _ in distinct)
        sole = {group: text for group, text in distinct if sizes[group] == 1}
        rows = zip(self.texts, self.attacked, self.groups, strict=True)
        return [sole.get(group) if attacked else text for text, attacked, group in rows]


def as_examples(texts: list[Text], y: Any, groups: Any, labels: Any) -> Examples:
    marks = [0] * len(texts) if y is None else as_rows(y)
    names = texts if groups is None else as_rows(groups)
    truth = [None] * len(texts) if labels is None else as_rows(labels)
    if not len(texts) == len(marks) == len(names) == len(truth):
        raise InputError(f"y, groups and labels must have a value for each of the {len(texts)} texts")
    if not set(marks) <= {0, 1}:
        raise InputError(
            "a detector's y is 1 for adversarial text and 0 for clean text, not the task's labels"
        )
    if 0 not in marks:
        raise InputError("a detector needs clean texts to fit on")
    numbers: dict[Any, int] = {}
    numbered = [numbers.setdefault(name, len(numbers)) for name in names]
    return Examples(texts, np.array(marks, dtype=bool), np.array(numbered), truth)


def hold_out(examples: Examples, needed: int, seed: int | None) -> tuple[Examples, Examples]:
    """Rows to learn from, and the clean texts of the other groups: half of them, or `needed` if that is more."""
    clean_groups = examples.groups[~examples.attacked]
    if len(clean_groups) < (least := needed + max(10, needed // 4)):
        raise TooFewTextsError(
            f"this false-alarm rate needs at least {least:,} clean texts, {needed:,} of them for the threshold "
            f"alone, and there are {len(clean_groups):,}"
        )
    groups, sizes = np.unique(clean_groups, return_counts=True)
    order = np.random.default_rng(seed).permutation(len(groups))
    count = np.searchsorted(np.cumsum(sizes[order]), max(needed, len(clean_groups) // 2)) + 1
    if count >= len(groups):
        raise TooFewTextsError("there are too few groups to keep some apart for the threshold")
    held = np.isin(examples.groups, groups[order[:count]])
    return examples.subset(~held), examples.subset(held & ~examples.attacked)
