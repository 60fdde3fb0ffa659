"""Choosing, for each string that is no word, between leaving it and its likeliest repair."""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from fgws_detect.text import match_case
from fgws_detect.text.corrections import Correction, fix

from .candidates import read_misspelt, read_run_together, read_signs, read_stretched
from .foreign import foreign_zipf
from .honest import doubt, honest_zipf
from .lexicon import Lexicon
from .tokens import Tokens, folded_tokens

_READERS = {
    "signs": read_signs,
    "stretched": read_stretched,
    "run-together": read_run_together,
    "spelling": read_misspelt,
}
WORD_STEPS = tuple(_READERS)

_CLITIC = re.compile(r"['’](?:s|d|ll|re|ve|m)$", re.IGNORECASE)
# Context picks among repairs at full weight, but adds at most this much to the case for repairing at all.
_MOST_FROM_CONTEXT = 1.0
# A word of another language turns up in English text this many powers of ten less often than at home.
_BORROWING = 2.0
_LONGEST_TOKEN = 400


class _Option(NamedTuple):
    gain: float
    """How much likelier this repair is than the token as written, before context."""
    words: str
    step: str


class WordRepair:
    """A noisy-channel corrector. A word of the dictionary, the user's vocabulary or the allow-list never changes."""

    def __init__(self, steps: Sequence[str], lexicon: Lexicon) -> None:
        self._steps = steps
        self._lexicon = lexicon
        self._options = lru_cache(maxsize=50_000)(self._find_options)

    def __call__(self, text: str) -> list[Correction]:
        words = self._lexicon.words
        if not any(self._options(token) for token in folded_tokens(text) if token not in words):
            return []
        tokens = Tokens(text, self._lexicon)
        repairs = (
            self._repair(tokens, index) for index, token in enumerate(tokens.folded) if token not in words
        )
        return [repair for repair in repairs if repair]

    def _find_options(self, token: str) -> tuple[_Option, ...]:
        stem = unicodedata.normalize("NFC", _CLITIC.sub("", token))
        if stem in self._lexicon.words or len(stem) > _LONGEST_TOKEN:
            return ()
        honest = honest_zipf(stem, self._lexicon)
        options = (
            _Option(score - honest, words, step)
            for step in self._steps
            for words, score in _READERS[step](stem, self._lexicon)
            if score - honest > -_MOST_FROM_CONTEXT
        )
        return tuple(sorted(options, reverse=True)[:12]) if honest < 9 else ()

    def _repair(self, tokens: Tokens, index: int) -> Correction | None:
        token = tokens.folded[index]
        options = self._options(token)
        if not options:
            return None
        doubts = {step: doubt(tokens, index, step, self._lexicon) for step in {o.step for o in options}}
        before, after = tokens.before(index), tokens.after(index)
        ranked = [
            (option.gain - doubts[option.step], self._lexicon.fit(before, option.words, after), option)
            for option in options
            if option.gain - doubts[option.step] > -_MOST_FROM_CONTEXT
        ]
        if not ranked:
            return None
        gain, fit, best = max(ranked, key=lambda entry: entry[0] + entry[1])
        gain += min(max(fit, -_MOST_FROM_CONTEXT / 2), _MOST_FROM_CONTEXT)
        if gain <= 0 or self._is_off_limits(tokens, index, best, gain):
            return None
        written = _CLITIC.sub("", tokens.matches[index][0])
        start = tokens.matches[index].start()
        return fix((start, start + len(written)), _in_case_of(written, best.words), best.step)

    def _is_off_limits(self, tokens: Tokens, index: int, option: _Option, gain: float) -> bool:
        token = tokens.folded[index]
        start, end = tokens.matches[index].span()
        # "@wful" has the shape of a mention, and is none.
        is_mention = (
            token[0] == "@" and option.step == "signs" and not tokens.protected.touch(start - 1, start)
        )
        if (tokens.protected.touch(start, end) and not is_mention) or tokens.code.touch(start, end):
            return True
        if token.isalpha() and (abroad := foreign_zipf(token)):
            is_accented = not token.isascii()
            if is_accented or abroad - _BORROWING > honest_zipf(token, self._lexicon) + gain:
                return True
        return tokens.is_foreign(index) or self._is_among_strange_words(tokens, index)

    def _is_among_strange_words(self, tokens: Tokens, index: int) -> bool:
        """In a language that nobody has counted for us, the neighbours are beyond repair too."""
        nearby = range(max(index - 5, 0), min(index + 6, len(tokens.folded)))
        lower_case = {tokens.folded[i] for i in nearby if tokens.matches[i][0].islower()}
        strange = [word for word in lower_case if word.isalpha() and word not in self._lexicon.words]
        return len(strange) > 2 and sum(not self._options(word) for word in strange) >= 2


def _in_case_of(written: str, words: str) -> str:
    cased = match_case(words, written)
    return cased.replace("'", "’") if "’" in written else cased
