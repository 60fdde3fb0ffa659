"""Ruling out, for many texts at once, those that no step would change. Most have only known words and punctuation."""

import re
from bisect import bisect
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import accumulate, chain, compress, count, repeat

from fgws_detect.text.batch import Batch

from .alignment.aligner import Option
from .alignment.corrector import WordCorrector
from .decoding.ciphers import is_enciphered_alone
from .decoding.encodings import FEWEST_SPELT, SPELLING_WORDS
from .lexicon.base import Lexicon, is_spelt
from .lexicon.segmentation import cuts
from .scan import has_signs

_ROWS_AT_ONCE = 2_000
_LONG = 11  # letters, which may be a sentence or an encoded word
_NOTABLE = re.compile(
    r"""[^\w\s,.;:!?'’"“”()/-](?:(?<=[^\W\d].)|(?=[^\s\d])|(?<=%)\d) | _   # a sign beside a letter or another sign
    | \w(?:[!()]|[-.,;:?'"/]{2})\S{0,9}?\w | \w[-.,:/']\w+[-.,:/']\w   # punctuation inside a word
    | [-.]\ [-.]{1,6}\ [-./] | \d(?:[\dA-Fa-fx]|,\ |[ :,;-](?=\w)){7}   # Morse code, the codes of characters
    """,
    re.VERBOSE,
)
# What a place adds to its row. A row is aligned if it has a sum of `_ALIGN`, and decoded first if it has `_DECODE`.
_SLIP, _ALIGN, _DECODE = 1, 2, 6


def odd_rows(
    texts: Sequence[str], rows: Sequence[int], batch: Batch | None, words: WordCorrector
) -> Iterator[tuple[int, bool]]:
    """Those of `rows` that must be read, and whether by all steps. `batch` has the words of all `texts`, if given."""
    lexicon = words.lexicon
    shared = batch.documents if batch and lexicon.shares_words else None
    for start in range(0, len(rows), _ROWS_AT_ONCE):
        own = rows[start : start + _ROWS_AT_ONCE]
        with_signs = {row for row in own if has_signs(texts[row])}
        sums = Counter({row: _DECODE for row in with_signs if _may_be_disguise(texts[row], lexicon)})
        documents = [
            shared[row] if shared and row not in with_signs else lexicon.tokens(texts[row]) for row in own
        ]
        # The texts are read as one, with three tokens between them that are part of no word.
        ends = list(accumulate(len(document) + 3 for document in documents))
        tokens = list(chain.from_iterable(chain.from_iterable(zip(documents, repeat("...")))))
        for at, weight in _odd_places(tokens, words):
            sums[own[bisect(ends, at)]] += weight
        yield from ((row, total >= _DECODE) for row, total in sums.items() if total >= _ALIGN)


def _may_be_disguise(text: str, lexicon: Lexicon) -> bool:
    """Amounts, abbreviations and slashes between words are none, or their tokens show it."""
    is_in_other_script = "a" not in lexicon.alphabet and re.search("[A-Za-z]", text)
    return bool(_NOTABLE.search(text) or is_in_other_script) or not lexicon.is_ordinary(text)


def _weight(token: str, option: Option, words: WordCorrector) -> int:
    is_telling = words.is_eager(option) or words.is_sought(option) or option.step == "stretched"
    return _ALIGN if is_telling or words.may_stand_alone(token, option) else _SLIP


def _may_be_encoded(token: str, lexicon: Lexicon) -> bool:
    """Years and amounts, such as "1980's" and "20s", are not."""
    is_plain = is_spelt(token) or lexicon.is_honest(token[slice(*lexicon.core(token))])
    return len(token) > _LONG or not is_plain or is_enciphered_alone(token, lexicon)


def _odd_places(tokens: list[str], words: WordCorrector) -> Iterator[tuple[int, int]]:
    lexicon = words.lexicon
    rare = set(tokens).difference(lexicon.everyday, ".")
    unknown = [token for token in rare - lexicon.words if not token.isdigit()]
    options, strange = words.options(unknown), {token for token in unknown if not lexicon.is_attested(token)}
    weights = {
        token: max(_weight(token, one, words) for one in options[token])
        for token in unknown
        if options[token]
    }
    weights |= {token: _DECODE for token in strange if _may_be_encoded(token, lexicon)}
    # Strings that nobody writes, single letters and a spelling alphabet matter where several stand together.
    letters = {token for token in rare if len(token) == 1 or token[1] == "'"}
    watched = {*weights, *strange, *letters, *SPELLING_WORDS}
    letters.update(word for word in lexicon.short_words if len(word) == 1)
    for at in compress(count(), map(watched.__contains__, tokens)):
        token, nearby = tokens[at], tokens[max(at - 2, 0) : at + 4]
        if (
            (token in strange and sum(map(strange.__contains__, nearby)) > 1)
            or (token in letters and sum(map(letters.__contains__, nearby)) > 2)
            or SPELLING_WORDS.issuperset(tokens[at : at + FEWEST_SPELT])
        ):
            yield at, _DECODE
        elif token in weights:
            yield at, weights[token]
    yield from ((cut.start, _ALIGN) for cut in cuts(tokens, rare, lexicon))
