"""Training examples for the spotter: clean text with some words changed at random. No label or query is needed."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from itertools import pairwise
from random import Random

from fgws_detect.languages import Language
from fgws_detect.text import Edit, Word, apply_edits, match_case

from .proposals import Proposals

_LEFT_CLEAN = 0.1
_MOST_CHANGED = 0.25


class Corrupter:
    def __init__(
        self,
        passages: Sequence[str],
        language: Language,
        related: Callable[[str], list[str]],
        proposals: Mapping[str, Proposals],
        seed: int | None,
    ) -> None:
        """`related` gives a word's neighbours in some embedding, and `proposals` a masked LM's, by passage."""
        self.language, self.random, self._related = language, Random(seed), related
        self._synonyms, self._proposals = cache(self._look_up), proposals
        self._after: dict[str, list[str]] = defaultdict(list)
        for passage in passages:
            for first, second in pairwise(language.lowercase_words(passage)):
                if second not in language.stop_words:
                    self._after[first].append(second)

    def corrupt(self, passage: str) -> tuple[str, list[tuple[int, int]]]:
        """The changed passage, and the spans in it of the new words."""
        words = self.language.segment(passage)
        open_words = [i for i, w in enumerate(words) if w.text.lower() not in self.language.stop_words]
        if not open_words or self.random.random() < _LEFT_CLEAN:
            return passage, []
        count = self.random.randint(1, min(len(open_words), max(1, round(_MOST_CHANGED * len(words)))))
        edits, spans, shift = [], [], 0
        for index in sorted(self.random.sample(open_words, count)):
            word = words[index]
            proposed = self._proposals.get(passage, {}).get((word.start, word.end), [])
            if new := self._replacement(word, words[index - 1].text.lower() if index else "", proposed):
                edits.append(Edit(word.start, word.end, match_case(new, word.text)))
                spans.append((word.start + shift, word.start + shift + len(edits[-1].replacement)))
                shift += len(edits[-1].replacement) - len(word.text)
        return apply_edits(passage, edits), spans

    def _replacement(self, word: Word, before: str, proposed: list[str]) -> str | None:
        lower = word.text.lower()
        kind = self.random.random()
        if kind < 0.1:
            options = [self._typo(lower)]
        elif kind < 0.4 and (fluent := [w for w in proposed if w not in self.language.stop_words]):
            options = fluent
        elif kind < 0.2:  # fits the word before, at least
            options = self._after.get(before, [])
        elif kind < 0.55:
            options = self._related(lower)
        else:
            options = self._synonyms(lower, self.random.random() < 0.8) or self._related(lower)
        new = self.random.choice(options) if options else None
        return None if new == lower else new

    def _look_up(self, word: str, inflected: bool) -> list[str]:
        """Many attack tools put in the bare lemma."""
        if (thesaurus := self.language.thesaurus()) is None:
            return []
        if inflected:
            return self.language.synonyms(word, thesaurus)
        return [lemma for r in self.language.readings(word) for lemma in thesaurus.synonyms(r.lemma, r.pos)]

    def _typo(self, word: str) -> str:
        at, letter = self.random.randrange(len(word)), self.random.choice(self.language.alphabet or word)
        head, tail = word[:at], word[at:]
        typos = [
            letter + tail,
            letter + tail[1:],
            tail[1:],
            tail[1:2] + tail[0] + tail[2:],
            " " * bool(at) + tail,
        ]
        return head + self.random.choice(typos)
