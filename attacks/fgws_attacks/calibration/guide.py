"""Attacks at a tenth of the queries: the search runs against word scores, and the model only confirms."""

from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import replace
from functools import cache

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from fgws_detect.detectors.combined.flattening import flattened
from fgws_detect.languages import Language
from fgws_detect.lexicons.hashing import hash_of
from fgws_detect.models import Model
from fgws_detect.text import Edit, Edits, Text, fields
from fgws_detect.vocabulary.class_scores import ClassScores
from fgws_detect.vocabulary.surrogate import naive_bayes

from ..engine import Example, Search, Steps, Trial
from ..engine.requests import Help
from ..engine.run import Run, best_of

_FREE_QUERIES = 600
_TRIES = 2  # substitutes that the model chooses between, at each step
_NOISE = 0.3


class Guide:
    """A bag-of-words stand-in for the model: each word's class scores, by the model and by naive Bayes."""

    def __init__(self, tables: list[ClassScores]) -> None:
        self.tables = tables

    @classmethod
    def learn(
        cls, model: Model, texts: list[Text], holds: NDArray[np.bool_], language: Language, *, asks: bool
    ) -> "Guide":
        """With `asks`, the model is asked about the same single words as the combined detector will ask."""
        batch = language.batch(list(map(flattened, texts)))
        shape = len(batch.words), len(texts)
        uses = csr_array((np.ones(len(batch.ids)), (batch.ids, batch.owners)), shape=shape)
        tables = [ClassScores(batch.words, naive_bayes(uses @ holds.astype(float), model.multi_label))]
        if asks and model.has_scores:
            counts = Counter(map(batch.words.__getitem__, batch.ids.tolist()))
            tables.append(ClassScores.ask(model, counts, language, pairs=len(fields(texts[0])) > 1))
        return cls(tables)

    def gains(self, example: Example) -> Callable[[Edit], float]:
        """How much each edit should help. Chance adds a little, so that every edit is worth a try."""
        label, words = example.goal.label, example.all_words
        wanted = (
            int(example.start.answer.rivals(label)[0]) if example.goal.target is None else example.goal.target
        )
        starts, ends = [(w.field, w.start) for w in words], [(w.field, w.end) for w in words]

        @cache
        def worth(word: str) -> float:
            rows = (table.padded[table.rows.find_one(hash_of(word))] for table in self.tables)
            return float(sum(row[wanted] - row[label] for row in rows))

        @cache
        def gain(edit: Edit) -> float:
            first, last = (
                bisect_right(ends, (edit.field, edit.start)),
                bisect_left(starts, (edit.field, edit.end)),
            )
            old, side = words[first:last], example.side(edit)
            before, after = (
                (side[old[0].start : edit.start], side[edit.end : old[-1].end]) if old else ("", "")
            )
            new = example.language.lowercase_words(before + edit.replacement + after)
            change = sum(map(worth, new)) - sum(worth(word.text.lower()) for word in old)
            return change + _NOISE * example.random.random()

        return gain


def guided(search: Search, guide: Callable[[], Guide], charge: Callable[[int], None]) -> Search:
    """`search` drafts its edits against `guide`, and the model is asked about more and more of them.

    `charge` is told of the queries that the search's helpers make, such as gradients.
    """
    drafts: dict[tuple[Text, int, int | None], list[list[Edit]]] = {}

    def confirmed(example: Example) -> Steps[Trial]:
        # An attack that is pushed on shares the plain one's draft, and so its first queries.
        if (key := (example.text, example.goal.label, example.goal.target)) not in drafts:
            drafts[key] = yield from _draft(example, search, guide(), charge)
        return (yield from _confirm(example, drafts[key]))

    return confirmed


def _draft(
    example: Example, search: Search, guide: Guide, charge: Callable[[int], None]
) -> Steps[list[list[Edit]]]:
    """For each place that the search would edit, the most promising first: its edit, and the runners-up."""
    twin, tried = replace(example, budget=_FREE_QUERIES), defaultdict[tuple[int, int, int], set[Edit]](set)
    gain, run = guide.gains(twin), Run(twin, search)
    while request := run.request:
        if not isinstance(request, Help):
            for edits in run.unscored:
                run.trials[edits] = twin.start._replace(
                    edits=edits, score=twin.start.score + sum(map(gain, edits))
                )
                for edit in edits if request.are_candidates else ():
                    tried[_place(edit)].add(edit)
            run.answer_scores()
        elif run.charge_help(request):
            charge(request.cost * len(request.items))
            run.answer_help((yield replace(request, cost=0)))
    return [
        [edit, *sorted(tried[_place(edit)] - {edit}, key=gain, reverse=True)][:_TRIES]
        for edit in sorted(run.best.edits, key=gain, reverse=True)
    ]


def _place(edit: Edit) -> tuple[int, int, int]:
    return edit.field, edit.start, edit.end


def _confirm(example: Example, places: list[list[Edit]]) -> Steps[Trial]:
    """The steps grow, so that a long text that needs many edits costs few queries."""
    current, done = example.start, 0
    while done < len(places) and not current.success:
        step = places[done : done + 1 + done // 3]
        variants: list[Edits] = [
            (*current.edits, *(edits[min(rank, len(edits) - 1)] for edits in step)) for rank in range(_TRIES)
        ]
        # A tie goes to the variant, as a model that gives only labels shows no progress.
        current = best_of([*(yield from example.evaluate(variants)), current])
        done += len(step)
    return current
