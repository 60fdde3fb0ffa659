"""Fit the normaliser's table: `python scripts/fit_normalizer_costs.py DATA`, with the benchmark's data folder.

Two regressions give its two columns. The costs choose among a string's words and leaving it as it is. The evidence
then tells a disguise from an honest slip. They learn from

- words of the train splits, disguised here, and the even rows of NoisyHate;
- honest train rows, the even rows of `honest/`, and real words that are held out of the lexicon;
- `normalizer_pins.json.gz`: model-written texts whose corrections must stay, as stored detectors' scores rest on them.

Alignments depend on the costs, so it runs twice, from equal costs. It takes about three minutes.
"""

import json
import math
import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from normalizer_rows import CHAT, HONEST, PINNED, REAL_WORD, Row, rows
from scipy.optimize import minimize
from sklearn.feature_extraction import DictVectorizer

from fgws_detect.normalizer.alignment.corrector import EAGERNESS, WordCorrector
from fgws_detect.normalizer.alignment.edits import TABLE, WORD_STEPS, Table, Weights
from fgws_detect.normalizer.alignment.features import Features
from fgws_detect.normalizer.alignment.sites import Site
from fgws_detect.normalizer.lexicon.base import TRIPLE, is_spelt
from fgws_detect.normalizer.scan import Scan

SURE = 0.6  # the chance that the right choice of a pin should have
RIDGE = 0.5


class Choice(NamedTuple):
    """Among options, and leaving things as they are."""

    options: list[dict[str, Features]]
    right: int | None
    weight: float
    is_pinned: bool
    offset: float = 0.0
    """Added to each option's score."""


def is_unknown(row: Row, scan: Scan, site: Site, words: Sequence[str]) -> bool:
    """Whether a string that was not disguised here may be a typo or a disguise all the same."""
    if row.weights is PINNED or row.weights is REAL_WORD:
        return False
    return bool(row.wanted) or (
        any(map(row.lexicon.language.is_offensive, words)) and not is_spelt(site.written)
    )


def choices_of_words(row: Row, scan: Scan, corrector: WordCorrector) -> Iterator[Choice]:
    found = list(corrector.in_context(scan))
    repaired = {
        at for site, options in found if any(one.word in row.wanted for one in options) for at in site.tokens
    }
    for site, options in found:
        words, written = [one.word for one in options], scan.text[site.start : site.end]
        right = next((at for at, word in enumerate(words) if word in row.wanted), None)
        may_be_slip = (
            is_spelt(written)
            and (written.islower() or TRIPLE.search(site.written))
            and row.weights in (HONEST, CHAT)
        )
        # The evidence may reject it.
        is_free = row.weights is PINNED and not (row.is_eager and written.islower())
        if right is not None or not (
            may_be_slip or is_free or is_unknown(row, scan, site, words) or repaired.issuperset(site.tokens)
        ):
            yield Choice(
                [corrector.described(scan, site, one) for one in options],
                right,
                row.weights[0],
                row.weights is PINNED,
            )


def choices_to_correct(row: Row, scan: Scan, corrector: WordCorrector) -> Iterator[Choice]:
    proposals = corrector.proposals(scan)
    for (site, option), features in corrector.evidence(scan, proposals, proposals if row.is_eager else ()):
        is_wanted, written = option.word in row.wanted, scan.text[site.start : site.end]
        if (is_wanted or not is_unknown(row, scan, site, [option.word])) and not (
            row.is_eager and written.islower()
        ):
            yield Choice(
                [features],
                0 if is_wanted else None,
                row.weights[1],
                row.weights is PINNED,
                EAGERNESS * row.is_eager,
            )


def flat(sections: dict[str, Features]) -> Features:
    return {
        f"{section}:{name}": value
        for section, own in sections.items()
        for name, value in own.items()
        if value
    }


def fit(choices: list[Choice], *, are_costs: bool) -> Weights:
    """A conditional logit, in which a pin counts for more and more until it holds."""
    vectorizer = DictVectorizer()
    X = vectorizer.fit_transform(flat(option) for choice in choices for option in choice.options) * (
        -1 if are_costs else 1
    )
    sizes, weights, is_pinned, offsets = np.array([(len(one.options), *one[2:]) for one in choices]).T
    owners, starts = np.arange(len(choices)).repeat(sizes.astype(int)), (sizes.cumsum() - sizes).astype(int)
    is_right = np.zeros(len(owners))
    is_right[
        [start + one.right for start, one in zip(starts, choices, strict=True) if one.right is not None]
    ] = 1
    scales = (0.05 * X.multiply(X).T @ weights[owners] + 2 * RIDGE) ** -0.5  # for the optimiser's sake

    def log_chances(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Of each choice being made rightly, and of each option."""
        scores = X @ values + offsets[owners]
        totals = np.log1p(np.bincount(owners, np.exp(np.minimum(scores, 200))))
        return np.bincount(owners, is_right * scores) - totals, scores - totals[owners]

    def loss(scaled: np.ndarray) -> tuple[float, np.ndarray]:
        right, each = log_chances(values := scaled * scales)
        slope = X.T @ ((np.exp(each) - is_right) * weights[owners]) + 2 * RIDGE * values
        return RIDGE * values @ values - weights @ right, slope * scales

    # No edit is free, or an alignment would make needless ones.
    names, scaled = vectorizer.feature_names_, np.zeros(len(scales))
    bounds = [
        (0.1 / scale if are_costs and name.startswith("edits:") else None, None)
        for name, scale in zip(names, scales, strict=True)
    ]
    for _ in range(12):
        scaled = minimize(loss, scaled, jac=True, bounds=bounds, options={"maxiter": 200, "ftol": 1e-7}).x
        if not (is_broken := is_pinned * (log_chances(scaled * scales)[0] < math.log(SURE))).any():
            break
        weights *= 1 + is_broken
    print(f"{len(choices)} choices, {is_broken.sum():.0f} of {is_pinned.sum():.0f} pins in doubt")
    table: dict[str, dict[str, float]] = defaultdict(dict)
    for name, value in zip(names, (scaled * scales).round(2).tolist(), strict=True):
        table[name.partition(":")[0]][name.partition(":")[2]] = value
    return table


def gathered(
    sample: list[tuple[Row, Scan]], table: Table, find: Callable[..., Iterator[Choice]]
) -> list[Choice]:
    choices: list[Choice] = []
    for lexicon in Counter(row.lexicon for row, _ in sample):
        corrector = WordCorrector(WORD_STEPS, lexicon, eager=False, table=table)
        corrector.least_gain = -math.inf if find is choices_of_words else corrector.least_gain
        own = [(row, scan) for row, scan in sample if row.lexicon is lexicon]
        corrector.options([token for _, scan in own for token in scan.unknown])
        choices += (choice for row, scan in own for choice in find(row, scan, corrector))
    return choices


def main(data: Path) -> None:
    sample = [(row, Scan(row.text, row.lexicon)) for row in rows(data)]
    costs: Weights = defaultdict(dict)
    for _ in range(2):
        costs = fit(gathered(sample, Table(costs, {}), choices_of_words), are_costs=True)
    evidence = fit(gathered(sample, Table(costs, {}), choices_to_correct), are_costs=False)
    TABLE.write_text(json.dumps(Table(costs, evidence)._asdict(), indent=1) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
