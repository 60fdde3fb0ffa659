"""Many distinct stopped rows for a memory, each made of a run of words from each of three bad training rows.

The bad rows are read once, and the runs are cut from what the detector read. Reading and matching a million texts would
take most of the study's time, so this reaches into the detector, and the new rows are not compared with each other.
"""

from dataclasses import replace

import numpy as np

from fgws_detect import Memory
from fgws_detect.cli.terminal import progress
from fgws_detect.memory.fingerprints import STOPPED, Fingerprints, Words
from fgws_detect.memory.ragged import Ragged, ranges, ranks
from fgws_detect.memory.runs import NO_TIME

from .filters import Filter

_RUNS, _LONGEST_RUN, _BATCH = 3, 20, 10_000
_LEAST_WEIGHT = 0.1  # of its row's, so that every run has something that a filter stops


def fill(own: Filter, memory: Memory, total: int) -> Memory:
    """Up to `total` rows."""
    words, first = _bad_words(own), len(memory)
    starts, sizes = _runs(words)
    numbers = np.random.default_rng(first).choice(len(starts) ** _RUNS, total - first, replace=False)
    chosen = np.column_stack(np.unravel_index(numbers, [len(starts)] * _RUNS))
    with progress(f"{own.task.data}: filling a memory", len(chosen)) as advance:
        for at in range(0, len(chosen), _BATCH):
            runs = chosen[at : at + _BATCH]
            tokens, count = ranges(starts[runs].ravel(), sizes[runs].ravel()), len(runs)
            owners = np.arange(count).repeat(sizes[runs].sum(axis=1))
            made = _tokens(words, tokens)._replace(owners=owners, places=ranks(owners))
            names = list(map(str, range(first + at, first + at + count)))
            rows = Fingerprints.of(names, made, np.full(count, STOPPED), np.ones(count), memory._key)
            rows.entries["time"] = NO_TIME
            no_probes = Ragged.of(np.zeros(0, np.uint64), np.zeros(0, np.intp), count)
            memory._judge(replace(rows, probes=no_probes), own.detector._rule())
            advance(count)
    return memory


def _bad_words(own: Filter) -> Words:
    task, detector = own.task, own.detector
    bad = [text for text, label in zip(*task.labeled(task.train), strict=True) if not task.is_harmless(label)]
    words = detector._read(detector._assess(bad), detector.guarded_outcomes(), np.zeros(len(bad), bool))
    return _tokens(words, words.is_main.nonzero()[0])


def _tokens(words: Words, chosen: np.ndarray) -> Words:
    parts = ("ids", "owners", "places", "is_main", "weights")
    return words._replace(**{name: getattr(words, name)[chosen] for name in parts})


def _runs(words: Words) -> tuple[np.ndarray, np.ndarray]:
    """The first token and the length of each run that may be used. It is about a third of its row."""
    lengths, starts = np.bincount(words.owners)[words.owners], np.arange(len(words.owners))
    sizes = np.minimum(1 + lengths // _RUNS, _LONGEST_RUN)
    before = np.r_[0, words.weights.cumsum()]
    weights = before.take(starts + sizes, mode="clip") - before[starts]
    is_bad = weights > _LEAST_WEIGHT * np.bincount(words.owners, words.weights)[words.owners]
    is_usable = is_bad & (ranks(words.owners) + sizes <= lengths)
    return starts[is_usable], sizes[is_usable]
