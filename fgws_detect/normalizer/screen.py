"""Ruling out, for many texts at once, those that no step would change. Most have only known words and punctuation."""

import re
from collections.abc import Container, Iterator, Sequence
from functools import cached_property
from itertools import chain, compress

import numpy as np
from numpy.typing import NDArray

from fgws_detect.arrays import Floats, Indices
from fgws_detect.caching import RecordCache, keys_of
from fgws_detect.lexicons.hashing import LONGEST, hashes_of
from fgws_detect.lexicons.spelling import SpellingIndex
from fgws_detect.text.batch import Batch
from fgws_detect.text.numbering import numbered
from fgws_detect.text.plain import are_plain

from .alignment.aligner import Option
from .alignment.corrector import WordCorrector
from .alignment.edits import kind_of
from .decoding.ciphers import is_enciphered_alone
from .decoding.encodings import FEWEST_SPELT, SPELLING_WORDS, has_codes
from .lexicon.base import Lexicon, is_spelt
from .lexicon.segmentation import MOST_PIECES, cuts, loose_places
from .scan import has_signs

_ROWS_AT_ONCE = 4_096
_LONG = 11  # letters, which may be a sentence or an encoded word
# One class of characters opens it, as the search skips to those quickly.
_NOTABLE = re.compile(
    r"""[^A-Za-z0-9\ ] (?:
        (?<=[^\w\s,.;:!?'’"“”()/-])(?:(?<=[^\W\d].)|(?=[^\s\d])) | (?<=_)   # a sign beside a letter or another sign
      | (?<=\w[!()])\S{0,9}?\w | (?<=\w[-.,:/'])\w+[-.,:/']\w                 # punctuation in a word
      | (?<=\w[-.,;:?'"/])(?!(?<=[a-z]\.)\.\.?[a-z]|(?<=[a-z]-)-[a-z])[-.,;:?'"/]\S{0,9}?\w  # but no pause
    )""",
    re.VERBOSE,
)
_PUNCTUATED = re.compile(r"""(?:[^\W_]|[-.,;:!?'’"“”()\[\]/*…])++""")
# What a place adds to its row. A row is aligned if it has a sum of `_ALIGN`, and decoded first if it has `_DECODE`.
_SLIP, _ALIGN, _DECODE = 1, 2, 6
_FLAGS = ("is_strange", "is_letter", "is_odd_letter", "is_spelling", "is_loose")
_MARKS = np.dtype(
    [("hash", "u8"), ("length", "u2"), ("weight", "u1"), *((name, "?") for name in _FLAGS)], align=True
)
_GAP = 3  # tokens
_FEW_LOOSE = 30  # for which `cuts` alone is quicker than ruling most out on arrays first
# A token with the first mark is odd if, at these distances from it, so many have the second.
_CLUSTERS = (
    ("is_strange", "is_strange", np.arange(-2, 4), 2),
    ("is_odd_letter", "is_letter", np.arange(-2, 4), 3),
    ("is_spelling", "is_spelling", np.arange(FEWEST_SPELT), FEWEST_SPELT),
)


class Screen:
    """Judges each distinct token once, and finds the odd places of many texts on arrays."""

    def __init__(self, words: WordCorrector) -> None:
        self._words, self.lexicon, self._marks = words, words.lexicon, RecordCache(_MARKS)

    def odd_rows(
        self, texts: Sequence[str], rows: list[int], batch: Batch | None
    ) -> Iterator[tuple[int, bool]]:
        """Those of `rows` that must be read, and whether by all steps. `batch` is that of `texts`, if given."""
        for start in range(0, len(rows), _ROWS_AT_ONCE):
            own = np.array(rows[start : start + _ROWS_AT_ONCE])
            sums = self._sums([texts[row] for row in own.tolist()], own, batch)
            (odd,) = (sums >= _ALIGN).nonzero()
            yield from zip(own[odd].tolist(), (sums[odd] >= _DECODE).tolist(), strict=True)

    def _sums(self, texts: list[str], rows: Indices, batch: Batch | None) -> Floats:
        lexicon, sums = self.lexicon, np.zeros(len(texts))
        with_signs = [at for at in (~are_plain(texts)).nonzero()[0].tolist() if has_signs(texts[at])]
        sums[with_signs] = [_weight_of_signs(texts[at], lexicon) for at in with_signs]
        shared = batch if lexicon.shares_words else None
        apart = with_signs if shared else list(range(len(texts)))
        documents = [lexicon.tokens(texts[at]) for at in apart]
        words, ids = numbered(chain.from_iterable(documents), first=shared.words if shared else ())
        owners = np.array(apart, np.intp).repeat(list(map(len, documents)))
        if shared:
            places = np.full(len(shared.texts), -1)
            places[rows] = np.arange(len(rows))
            places[rows[apart]] = -1
            is_kept = (others := places[shared.owners]) >= 0
            ids, owners = (
                np.concatenate([shared.ids[is_kept], ids]),
                np.concatenate([others[is_kept], owners]),
            )
        if not len(ids):
            return sums
        return sums + np.bincount(owners, self._weights(words, ids, owners), len(texts))

    def _weights(self, words: list[str], ids: Indices, owners: Indices) -> Indices:
        """What each token adds to its row."""
        is_used, marks = np.bincount(ids, minlength=len(words) + 1) > 0, np.zeros(len(words) + 1, _MARKS)
        used = list(compress(words, is_used.tolist()))
        marks[is_used] = self._marks.get(keys_of(used), lambda new: self._new_marks([used[at] for at in new]))
        # The texts are read as one, with tokens around each that are part of no word.
        places = np.arange(_GAP, _GAP + len(ids))
        places[1:] += _GAP * (owners[1:] != owners[:-1]).cumsum()
        spaced = np.full(places[-1] + 1 + _GAP, len(words))
        spaced[places] = ids
        own = marks.take(spaced)
        weights = own["weight"].astype(np.intp)
        # Strings that nobody writes, single letters and a spelling alphabet matter where several stand together.
        for mark, among, nearby, fewest in _CLUSTERS:
            if len(at := own[mark].nonzero()[0]):
                weights[at[own[among][at[:, None] + nearby].sum(axis=1) >= fewest]] = _DECODE
        (loose,) = own["is_loose"].nonzero()
        if len(loose) > _FEW_LOOSE:  # a run starts at a loose token, or just before one
            runs = own.take(np.add.outer(np.r_[loose - 1, loose], np.arange(MOST_PIECES)), mode="clip")
            may_join = self._all_words.may_be_pieces(runs["hash"], runs["length"])
            loose = loose[may_join.reshape(2, -1).any(axis=0)]
        tokens = np.array([*words, "."], object).take(spaced).tolist()
        for cut in cuts(tokens, loose.tolist(), self.lexicon):
            weights[cut.start] += _ALIGN
        return weights[places]

    @cached_property
    def _all_words(self) -> SpellingIndex:
        """All that `cuts` can find. With only the lexicon's `index`, a row's result would depend on its batch."""
        return SpellingIndex.of(self.lexicon.words)

    def _new_marks(self, tokens: list[str]) -> np.ndarray:
        lexicon, marks = self.lexicon, np.zeros(len(tokens), _MARKS)
        is_rare, is_word = ~_are_in(lexicon.everyday, tokens), _are_in(lexicon.words, tokens)
        unknown = {tokens[at]: at for at in (~is_word).nonzero()[0].tolist() if not tokens[at].isdigit()}
        options = self._words.options(list(unknown))
        for token, at in unknown.items():
            is_strange = marks["is_strange"][at] = not lexicon.is_attested(token)
            if is_strange and _may_be_encoded(token, lexicon):
                marks["weight"][at] = _DECODE
            elif options[token]:
                marks["weight"][at] = max(_weight(token, one, self._words) for one in options[token])
        marks["hash"], marks["length"] = (
            hashes_of(tokens),
            np.fromiter(map(len, tokens), np.intp).clip(0, LONGEST),
        )
        is_single = marks["length"] == 1
        marks["is_odd_letter"] = is_rare & (is_single | [token[1:2] == "'" for token in tokens])
        marks["is_letter"] = marks["is_odd_letter"] | (is_single & ~is_rare)
        marks["is_spelling"] = _are_in(SPELLING_WORDS, tokens)
        marks["is_loose"][loose_places(tokens, lexicon)] = True
        return marks


def _are_in(words: Container[str], tokens: list[str]) -> NDArray[np.bool_]:
    return np.fromiter(map(words.__contains__, tokens), bool, len(tokens))


def _weight_of_signs(text: str, lexicon: Lexicon) -> int:
    """Amounts, abbreviations and slashes between words have none, or their tokens show it."""
    unusual = lexicon.unusual_characters(text)
    is_in_other_script = "a" not in lexicon.alphabet and re.search("[A-Za-z]", text)
    if is_in_other_script or any(kind_of(char, lexicon) != "accent" for char in unusual) or has_codes(text):
        return _DECODE
    chunks = filter(_NOTABLE.search, text.split()) if _NOTABLE.search(text) else ()
    return _SLIP * len(unusual) + _ALIGN * sum(not _are_words(chunk, lexicon) for chunk in chunks)


def _are_words(chunk: str, lexicon: Lexicon) -> bool:
    """Whether it is only words and punctuation, as "*very*" and "movie(i" are, and not "in…crease"."""
    pieces = lexicon.tokens(chunk)
    if not _PUNCTUATED.fullmatch(chunk) or (len(pieces) > 1 and "".join(pieces) in lexicon.words):
        return False
    if len(pieces) <= 2 and any(len(piece) > 4 and piece in lexicon.words for piece in pieces):
        return True
    return all(map(str.isdigit, pieces)) or all(len(one) > 2 and one in lexicon.everyday for one in pieces)


def _weight(token: str, option: Option, words: WordCorrector) -> int:
    is_telling = words.is_eager(option) or words.is_sought(option) or option.step == "stretched"
    return _ALIGN if is_telling or words.may_stand_alone(token, option) else _SLIP


def _may_be_encoded(token: str, lexicon: Lexicon) -> bool:
    """Years and amounts, such as "1980's" and "20s", are not."""
    is_plain = is_spelt(token) or lexicon.is_honest(token[slice(*lexicon.core(token))])
    return len(token) > _LONG or not is_plain or is_enciphered_alone(token, lexicon)
