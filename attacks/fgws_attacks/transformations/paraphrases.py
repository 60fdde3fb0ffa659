"""Round-trip paraphrases as edits, and the test that a paraphrase says the same."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import NamedTuple

from fgws_detect.errors import InputError
from fgws_detect.languages import get_language
from fgws_detect.models.transformers.encoder import SentenceEncoder
from fgws_detect.text import Edit, Edits

from .. import resources
from ..constraints.meaning import are_opposites, polarity
from ..models.translation import Pivots, RoundTrip, Route, Translator
from ..settings import Settings

TOKEN = re.compile(r"\w+(?:['’]\w+)*|[^\w\s]")
LEAST_LOG_SCORE = math.log(0.0008)
"""The paper's τ."""

_OUT, _BACK = "google-t5/t5-base", "google/flan-t5-base"
_PIVOTS = ("German", "French")
_LEAST_COSINE = 0.85

NEEDS = (
    resources.pretrained("translator out", lambda settings: _route_names(settings)[0][0]),
    resources.pretrained("translator back", lambda settings: _route_names(settings)[0][1]),
    resources.ENCODER,
)


class Rewrite(NamedTuple):
    original: str
    pivots: Pivots
    paraphrase: str


@dataclass(frozen=True, eq=False)
class Paraphraser:
    round_trip: RoundTrip
    encoder: SentenceEncoder
    least_cosine: float

    @classmethod
    def from_settings(cls, settings: Settings) -> "Paraphraser":
        routes = tuple(
            Route(
                resources.load(Translator, out, settings), resources.load(Translator, back, settings), pivot
            )
            for out, back, pivot in _route_names(settings)
        )
        bound = _LEAST_COSINE if settings.min_similarity is None else settings.min_similarity
        return cls(RoundTrip(routes), resources.encoder(settings), bound)

    def log_scores(self, rewrites: Sequence[Rewrite]) -> list[float]:
        """ln S, where S = min(1, Q(paraphrase) / Q(original)); −∞ for one that fails the guards.

        A translator that loses a word finds the original improbable too, so S alone lets its mistakes pass.
        """
        cosines = self.encoder.similarities([(r.original, r.paraphrase) for r in rewrites])
        kept = [
            rewrite
            for rewrite, cosine in zip(rewrites, cosines, strict=True)
            if cosine >= self.least_cosine and keeps_polarity(rewrite.original, rewrite.paraphrase)
        ]
        asked = list(dict.fromkeys((r.pivots, text) for r in kept for text in (r.original, r.paraphrase)))
        log_q = dict(zip(asked, self.round_trip.log_probs(asked), strict=True))
        scores = {r: min(0.0, log_q[r.pivots, r.paraphrase] - log_q[r.pivots, r.original]) for r in kept}
        return [scores.get(rewrite, -math.inf) for rewrite in rewrites]


def _route_names(settings: Settings) -> list[tuple[str, str, str]]:
    if not settings.translators:
        return [(_OUT, _BACK, pivot) for pivot in _PIVOTS]
    routes = []
    for given in settings.translators:
        names = [name.strip() for name in given.split(",")]
        if len(names) not in (2, 3) or not all(names):
            raise InputError(f"a translator is OUT,BACK or, for a T5, OUT,BACK,LANGUAGE; not {given!r}")
        routes.append((names[0], names[1], names[2] if len(names) == 3 else _PIVOTS[0]))
    return routes


def keeps_polarity(original: str, paraphrase: str) -> bool:
    """As many negations, the same numbers, no antonym, and no praise or blame gained or lost."""
    english = get_language("en")
    before, after = english.lowercase_words(original), english.lowercase_words(paraphrase)
    lost, gained = set(before) - set(after), set(after) - set(before)
    return (
        sum(map(english.is_negation, before)) == sum(map(english.is_negation, after))
        and not any(word.isdigit() for word in lost | gained)
        and set(map(polarity, lost)) - {0} == set(map(polarity, gained)) - {0}
        and not any(are_opposites(one, other) for one in lost for other in gained)
    )


def differences(original: str, paraphrase: str) -> Edits:
    """Edits of whole tokens that turn `original` into the paraphrase, apart from its spacing and quote marks."""
    old, new = list(TOKEN.finditer(original)), list(TOKEN.finditer(paraphrase))
    keys = ([token[0].replace("’", "'") for token in tokens] for tokens in (old, new))
    edits = []
    for kind, i, j, k, m in SequenceMatcher(None, next(keys), next(keys), autojunk=False).get_opcodes():
        if kind != "equal":
            # The gaps on both sides go with the change, so that it brings its own spacing.
            (start, end), (new_start, new_end) = _gap(old, i, j, original), _gap(new, k, m, paraphrase)
            edits.append(_trimmed(original, Edit(start, end, paraphrase[new_start:new_end])))
    return tuple(edits)


def _gap(tokens: list[re.Match[str]], first: int, last: int, text: str) -> tuple[int, int]:
    return tokens[first - 1].end() if first else 0, tokens[last].start() if last < len(tokens) else len(text)


def _trimmed(text: str, edit: Edit) -> Edit:
    start, end, new, _ = edit
    if start < end and text[start] == new[:1] == " ":
        start, new = start + 1, new[1:]
    if start < end and text[end - 1] == new[-1:] == " ":
        end, new = end - 1, new[:-1]
    return Edit(start, end, new)
