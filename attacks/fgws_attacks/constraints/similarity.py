"""How close a variant stays to the original, by a sentence encoder."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass

from fgws_detect.models.transformers.encoder import SentenceEncoder
from fgws_detect.text import Edit, Edits, apply_edits

from .. import resources
from ..engine import Example, Steps, Trial, ask
from ..engine.run import best_of
from ..settings import Settings

WINDOW = 7
"""Words on either side of an edit, which makes the papers' window of 15."""
PASSAGE = 50
"""The whole of an ordinary sentence. In a long text, one word would not move the whole's vector."""


@dataclass(frozen=True)
class Similarity:
    encoder: SentenceEncoder
    bound: float
    radius: int

    @classmethod
    def from_settings(cls, settings: Settings, *, bound: float, radius: int) -> "Similarity":
        chosen = bound if settings.min_similarity is None else settings.min_similarity
        return cls(resources.encoder(settings), chosen, radius)

    def of(self, example: Example, made: Edits, edits: Sequence[Edit]) -> Steps[list[float]]:
        """The cosine around each of `edits`, when it is added to those already `made`."""
        pairs = [_passages(example, made, edit, self.radius) for edit in edits]
        return (yield from ask(self.encoder.similarities, pairs))

    def within(self, example: Example, made: Edits, edits: Sequence[Edit]) -> Steps[dict[Edit, float]]:
        """Those of `edits` that stay above the bound, with their cosines."""
        cosines = yield from self.of(example, made, edits)
        return {edit: cosine for edit, cosine in zip(edits, cosines, strict=True) if cosine > self.bound}

    def best_step(self, example: Example, current: Trial, edits: Sequence[Edit]) -> Steps[Trial]:
        """`current` with the best of `edits` that helps and stays above the bound, if there is one.

        The victim goes first, so that the encoder seldom sees more than one variant.
        """
        trials = yield from example.probe([(*current.edits, edit) for edit in edits])
        ranked = sorted(
            zip(edits, trials, strict=True), key=lambda pair: (not pair[1].success, -pair[1].score)
        )
        for edit, trial in ranked:
            if best_of([current, trial]) is trial and (
                yield from self.within(example, current.edits, [edit])
            ):
                return (yield from example.evaluate([trial.edits]))[0]
        return current


def window(example: Example, edit: Edit, radius: int) -> tuple[int, int]:
    """The span of `radius` words on either side of an edit, or to the text's end where that is nearer."""
    words = example.all_words
    first = bisect_left(words, (edit.field, edit.start), key=lambda word: (word.field, word.start)) - radius
    last = bisect_left(words, (edit.field, edit.end), key=lambda word: (word.field, word.start)) + radius
    start = words[first].start if first > 0 and words[first - 1].field == edit.field else 0
    cut = last < len(words) and words[last].field == edit.field
    return start, max(edit.end, words[last - 1].end) if cut else len(example.side(edit))


def _passages(example: Example, made: Edits, edit: Edit, radius: int) -> tuple[str, str]:
    start, end = window(example, edit, radius)
    inside = (
        Edit(e.start - start, e.end - start, e.replacement)
        for e in (*made, edit)
        if e.field == edit.field and start <= e.start and e.end <= end
    )
    original = example.side(edit)[start:end]
    return original, apply_edits(original, inside)
