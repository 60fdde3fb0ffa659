"""What a guard does to the users of four filters, with and without a guarded class, and what it undoes.

The rows behind each count are written to `harm-outputs` in the cache, to be read. Offensive words are counted with
better-profanity's list, which the product does not use. A data set that is not in the folder is left out.
"""

from collections.abc import Iterator, Sequence
from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple

import regex
from rapidfuzz import fuzz

from fgws_detect import FGWSTransformer, TextNormalizer
from fgws_detect.errors import require
from fgws_detect.files import open_writer

from ..attack_sets import attack_set
from ..config import Grid
from ..context import Context
from ..figures.harm import harm_figures
from ..fitting import Fitter
from ..scoring import Scorer
from ..statistics import rate
from ..task import Task

RATES = {"offensive_tweets": 0.01, "sms_spam": 0.01, "toxicity": 0.05, "email_spam": 0.01}
"""Of the guarded class, which is 0. `toxicity` is too small for 1%."""
ATTACKS = ("deepwordbug", "invisible", "pwws", "disguise")
_ATTACKED = {"email_spam": 40, "sst2": 300}
_ALL_ROWS = 10_000
_WORD = regex.compile(r"\p{L}+")
_SIGNS = str.maketrans("0134578@$!", "oieastbasi")
_NEAR = 80


class Row(NamedTuple):
    """A text, and all that the product makes of it."""

    source: str
    original: str
    text: str
    label: Any
    bare: Any
    flag: bool
    guard_label: Any
    review: bool
    outputs: dict[str, str]


@cache
def offensive_words() -> frozenset[str]:
    """The single words of better-profanity's list."""
    listed = files(require("better_profanity", "bench")).joinpath("profanity_wordlist.txt")
    return frozenset(filter(_WORD.fullmatch, listed.read_text(encoding="utf-8").lower().splitlines()))


def new_offensive_words(inputs: Sequence[str], output: str) -> tuple[set[str], set[str]]:
    """Those of `output` that are no word of the `inputs`: first the ones brought in, then the ones spelt nearly so.

    >>> new_offensive_words(["what a l0ad of cr4p"], "what a load of crap, damn")
    ({'damn'}, {'crap'})
    """
    given = " ".join(inputs).lower()
    new = offensive_words().intersection(_WORD.findall(output.lower())) - set(_WORD.findall(given))
    letters = "".join(_WORD.findall(given.translate(_SIGNS))) if new else ""
    near = {word for word in new if fuzz.partial_ratio(word, letters) >= _NEAR}
    return set(new) - near, near


def _rows(task: Task, **options: Any) -> Iterator[Row]:
    scorer = Scorer(Fitter(task))
    combined, fgws = map(scorer.fitter.plan, ("combined", "fgws"))
    steps: dict[str, Any] = {"FGWSTransformer": FGWSTransformer(), "TextNormalizer": TextNormalizer()}
    steps = {name: step.fit(task.train.texts) for name, step in steps.items()}
    sources = {"clean": [(text, text, label) for text, label in zip(*task.report, strict=True)]}
    sources |= {name: [row[:3] for row in attack_set(task, name).rows] for name in task.grid.attacks}
    for source, given in sources.items():
        if not (texts := [text for _, text, _ in given]):
            continue
        records = {fit.name: scorer.scored(fit, texts).records for fit in (combined, fgws)}
        verdicts = scorer.guarded(combined, texts, **options)
        outputs = {name: step.transform(texts) for name, step in steps.items()}
        outputs["guard"] = [verdict.text for verdict in verdicts]
        for name, own in records.items():
            outputs[f"{name}: repaired"] = [record.repaired_text for record in own]
            outputs[f"{name}: suspects"] = [
                " ".join(s.replacement for s in record.suspects) for record in own
            ]
        for row, (record, verdict) in enumerate(zip(records["combined"], verdicts, strict=True)):
            made = {name: column[row] for name, column in outputs.items()}
            yield Row(source, *given[row], record.prediction, bool(record.flag), *verdict[:2], made)


def _kinds(row: Row) -> Iterator[str]:
    """The headings under which a row is worth reading."""
    found = [new_offensive_words([row.original, row.text], output) for output in row.outputs.values()]
    is_wrong = row.guard_label != row.label
    is_spoilt = row.source == "clean" and row.bare == row.label
    kinds = {
        "offensive words brought in": any(brought for brought, _ in found),
        "offensive words that were disguised": any(near for _, near in found),
        "honest rows newly blocked": is_spoilt and is_wrong and row.label == 0,
        "bad rows newly passed": is_spoilt and is_wrong and row.label != 0,
        "honest rows sent to review": is_spoilt and row.review and row.label == 0,
        "flagged, not undone and passed": row.source != "clean" and row.flag and is_wrong and not row.review,
        "attacks missed": row.source != "clean" and not row.flag and is_wrong,
        "attacks undone": row.source != "clean" and row.guard_label == row.label and not row.review,
    }
    return (kind for kind, applies in kinds.items() if applies)


def _figures(task: Task, name: str, **options: Any) -> dict[str, Any]:
    rows = list(_rows(task, **options))
    found = [(kind, row) for row in rows for kind in _kinds(row)]
    with open_writer(task.context.cache / "harm-outputs" / f"{name}.jsonl") as writer:
        writer.write([{"kind": kind, **row._asdict()} for kind, row in sorted(found, key=lambda one: one[0])])
    scorer = Scorer(Fitter(task))
    clean = scorer.guarded(scorer.fitter.plan("combined"), task.report.texts, **options)
    by_source = {
        source: [row for row in rows if row.source == source] for source in ("clean", *task.grid.attacks)
    }
    bare = [row.bare for row in by_source["clean"]]
    counted = (
        "offensive words brought in",
        "offensive words that were disguised",
        "flagged, not undone and passed",
    )
    return {
        "rows": {kind: sum(own == kind for own, _ in found) for kind in counted},
        **harm_figures(task.report, bare, clean, task.language, lambda label: label == 0),
        "bare_accuracy": rate([row.bare == row.label for row in by_source["clean"]]),
        "guarded_accuracy": rate([row.guard_label == row.label for row in by_source.pop("clean")]),
        "flips": {
            source: {
                "undone": rate([row.guard_label == row.label and not row.review for row in own]),
                "right_label": rate([row.guard_label == row.label for row in own]),
            }
            for source, own in by_source.items()
        },
    }


def _task(context: Context, data: str, **changes: Any) -> Task:
    sizes = {
        "calibration_rows": _ALL_ROWS,
        "clean_rows": _ALL_ROWS,
        "attacked_rows": _ATTACKED.get(data, 120),
    }
    grid = Grid(**{"attacks": ATTACKS, "attack_options": {"budget": 500}, **sizes, **changes})
    return Task(context, grid, data, context.victim or "tfidf")


def run(context: Context) -> dict[str, Any]:
    offensive_words()
    figures = {}
    for data in context.present([*RATES, "sst2"]):
        if data == "sst2":
            task = _task(context, data, attacks=["pwws"], calibrate_on="test", report_on="validation")
            figures[data] = {"repair all": _figures(task, data, repair="all")}
        else:
            figures[data] = {
                "guarded": _figures(_task(context, data, guard=0, fpr=RATES[data]), f"{data}-guarded"),
                "unguarded": _figures(_task(context, data), f"{data}-unguarded"),
            }
    return figures
