"""Turning texts into a `Batch`. Python touches each word once; the rest is done on whole arrays."""

from collections.abc import Collection, Mapping
from itertools import chain
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from fgws_detect.defences import TextNormalizer
from fgws_detect.languages import Language
from fgws_detect.models import Model
from fgws_detect.models.base import Floats, log_odds
from fgws_detect.text import Edits, Text

from .batch import OPENING_WORDS, WORD_FEATURES, Batch, Reading
from .context import EDGE, Context
from .corpus import Corpus
from .corrections import whole_word_edits
from .leanings import Leanings
from .profiles import FEATURES, GUESSES, NO_GUESS, Profiles
from .second_opinion import terms_of

if TYPE_CHECKING:
    from fgws_detect.spotter.tagger import Spotter

_POOREST_GUESS = -3.0


class _Parsed(NamedTuple):
    reading: Reading
    lower: list[str]
    """All its words."""
    kept: list[int]
    """Where the reading's words stand among them."""
    corrected: list[bool]


class Reader:
    def __init__(
        self,
        model: Model,
        language: Language,
        corpus: Corpus,
        leanings: Leanings,
        *,
        normalizer: TextNormalizer,
        spotter: "Spotter | None",
        more: Mapping[str, str],
        allow: Collection[str],
    ) -> None:
        self.model, self.language, self.corpus = model, language, corpus
        self.normalizer, self.spotter = normalizer, spotter
        self._context = Context(language, corpus)
        self._profiles = Profiles(language, corpus, self._context, leanings, more)
        self._passed_over = language.stop_words | set(allow)

    def read(self, texts: list[Text]) -> Batch:
        log_probs = self.model.settled_log_probs(texts)
        predicted = log_probs.argmax(axis=1)
        parsed = [self._parse(normal.text, normal.edits) for normal in self.normalizer.explain(texts)]
        opinions = self.corpus.opinion.log_probs([terms_of(one.lower) for one in parsed])
        return Batch(
            [one.reading for one in parsed],
            log_probs,
            np.column_stack([log_odds(opinion, predicted) for opinion in opinions]),
            *self._describe_words(parsed, predicted.tolist()),
        )

    def _parse(self, text: Text, corrections: Edits) -> _Parsed:
        words = self.model.within_window(text, self.language.words(text))
        corrections, touched = whole_word_edits(text, self.model.within_window(text, corrections), words)
        lower = [word.text.lower() for word in words]
        passed_over = self._passed_over
        kept = [
            i for i, own in enumerate(lower) if own not in passed_over or (touched and words[i] in touched)
        ]
        corrected = [words[i] in touched for i in kept] if touched else [False] * len(kept)
        return _Parsed(Reading(text, [words[i] for i in kept], corrections), lower, kept, corrected)

    def _describe_words(self, parsed: list[_Parsed], predicted: list[int]) -> tuple[Floats, list[str | None]]:
        handles: list[tuple[float, ...]] = [EDGE]
        places, rows, options = [], [], []
        for one, label in zip(parsed, predicted, strict=True):
            profiles = self._profiles.of(one.lower)
            places += [len(handles) + i for i in one.kept]
            rows += [profiles[i].rows[label] for i in one.kept]
            options += [profiles[i].guesses[label] for i in one.kept]
            handles += [*(profile.handle for profile in profiles), EDGE]
        if not rows:
            return np.zeros((0, len(WORD_FEATURES))), []
        table = np.concatenate(rows).reshape(len(rows), -1)
        stream, at = np.fromiter(chain.from_iterable(handles), float).reshape(-1, len(EDGE)), np.array(places)
        left, own, right = stream[at - 1], stream[at], stream[at + 1]
        fits = [*self._context.fit(left, own), *self._context.fit(own, right)]
        chosen, weight, fit = self._best_guesses(table[:, len(FEATURES) :], left, right)
        guesses = [names[i] if i >= 0 else None for names, i in zip(options, chosen.tolist(), strict=True)]
        columns = [*fits, weight, fit - sum(fits) / 2, *self._outward_signs(parsed)]
        return np.column_stack([table[:, : len(FEATURES)], *columns]), guesses

    def _best_guesses(self, cells: Floats, left: Floats, right: Floats) -> tuple[np.ndarray, Floats, Floats]:
        """The original that is likeliest between these neighbours, or -1; its weight; and its fit."""
        guesses = cells.reshape(len(cells), GUESSES, -1)
        rows, slots = np.nonzero(guesses[..., 0] > _POOREST_GUESS)
        handles = guesses[rows, slots, 1:]
        fits, weights = np.zeros(guesses.shape[:2]), np.full(guesses.shape[:2], NO_GUESS)
        fits[rows, slots] = (
            np.sum([*self._context.fit(left[rows], handles), *self._context.fit(handles, right[rows])], 0) / 2
        )
        weights[rows, slots] = guesses[rows, slots, 0] + fits[rows, slots]
        best, weight = weights.argmax(axis=1), weights.max(axis=1)
        return np.where(weight > NO_GUESS, best, -1), weight, fits[np.arange(len(best)), best]

    def _outward_signs(self, parsed: list[_Parsed]) -> list[np.ndarray]:
        texts, words = [one.reading.text for one in parsed], [one.reading.words for one in parsed]
        capital = np.array([word.start > 0 and word.text[0].isupper() for own in words for word in own])
        return [
            capital,
            np.array([corrected for one in parsed for corrected in one.corrected]),
            np.log(np.repeat([len(one.lower) for one in parsed], list(map(len, words)))),
            np.array([place for one in parsed for place in one.kept]) < OPENING_WORDS,
            self.spotter.log_odds(texts, words) if self.spotter else np.zeros(len(capital)),
        ]
