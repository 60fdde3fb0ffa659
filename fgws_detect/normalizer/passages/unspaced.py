"""Passages that have lost their spaces."""

import re
from itertools import pairwise

from fgws_detect.normalizer.lexicon.base import Lexicon
from fgws_detect.normalizer.lexicon.foreign import is_foreign
from fgws_detect.normalizer.lexicon.segmentation import Passage, respace
from fgws_detect.normalizer.scan import Scan
from fgws_detect.text import protected_spans
from fgws_detect.text.corrections import Correction, fix

_LONG_CHUNK = re.compile(r"(?<!\S)\S{14,}+")
_NOT_IN_PROSE = re.compile(r"[-/=_<>\\{\[(]|\.\w+\.")
_LEAST_WORDS = 4
_MOST_COST = 1.3
_MOST_COST_AMONG_WORDS = 1.05
_SAMPLE = 80
_PUNCTUATION = "\"'().,;:!?"


def find_unspaced(scan: Scan) -> list[Correction]:
    """Read "thisisthebestofferever". Within a sentence, a name in camel case or a long compound stays."""
    text, lexicon, tokens = scan.text, scan.lexicon, scan.tokens
    long_words = scan.unknown and sum(len(token) > 7 for token in scan.unknown)
    if not long_words or (longest := max(map(len, text.split()))) < 14:
        return []
    if longest < 20 and len(tokens) > 2 * long_words + 2:
        return []  # too short to be a sentence among words
    chunks = [match.span() for match in _LONG_CHUNK.finditer(text)]
    is_throughout = 2 * sum(end - start for start, end in chunks) > len(text)
    found = []
    for chunk_start, chunk_end in chunks:
        chunk = text[chunk_start:chunk_end]
        if not (is_throughout or _is_prose(chunk)) or _is_markup_or_laughter(chunk):
            continue
        # A mention is one word, so what follows it in a passage cannot be told from its name.
        edges = [0, *(edge for span in protected_spans(chunk) for edge in span), len(chunk)]
        for start, end in list(pairwise(edges))[::2]:
            part = chunk[start:end]
            if len(part) < 13 or lexicon.language.is_well_formed(lexicon.fold(part.strip(_PUNCTUATION))):
                continue
            if len(part) > 2 * _SAMPLE and respace(part[:_SAMPLE], lexicon).cost > _MOST_COST + 0.2:
                continue
            passage = respace(part, lexicon)
            is_likely = is_throughout or (
                passage.cost < _MOST_COST_AMONG_WORDS and not is_foreign(tokens[:30], lexicon)
            )
            if is_likely and _is_sentence(passage, lexicon):
                spaced = " " * (start > 0 and part[0].isalnum()) + passage.text + " " * (end < len(chunk))
                found.append(fix((chunk_start + start, chunk_start + end), spaced, "run-together"))
    return found


def _is_markup_or_laughter(chunk: str) -> bool:
    return '="' in chunk or len(set(chunk.lower())) < 6


def _is_prose(chunk: str) -> bool:
    letters = chunk.strip(_PUNCTUATION)
    if (
        len(letters) > 39
        and 4 * sum(map(str.islower, letters)) > 3 * len(letters)
        and not _NOT_IN_PROSE.search(letters)
    ):
        return True
    return (
        len(letters) > 19
        and letters.replace("'", "").isalpha()
        and (letters[1:].islower() or letters.isupper())
    )


def _is_sentence(passage: Passage, lexicon: Lexicon) -> bool:
    words = passage.words
    if (
        len(words) < _LEAST_WORDS
        or passage.cost > _MOST_COST
        or len(set(words)) < 3 + sum(len(w) == 1 for w in words) / 2
    ):
        return False
    function_words = sum(word in lexicon.language.stop_words for word in words)
    if len(words) < 8 and not all(
        lexicon.is_plain_word(w) or lexicon.is_informal(w) for w in words if len(w) < 4
    ):
        return False  # a long word of another language, cut into syllables
    if lexicon.language.has_compounds and len(words) < 9:
        # A compound that no list has falls into nouns, links and syllables.
        return sum(len(word) > 2 and word in lexicon.language.stop_words for word in words) > 1
    if passage.cuts < 3:  # only capitals or punctuation part the words, as in a name in code or a list
        is_titled = sum(word[0].isupper() for word in passage.text.split()) > 0.7 * len(words)
        return len(words) > 5 and function_words > 1 and (is_titled or passage.cuts == 2)
    return function_words > 0 or passage.cost < 1.0
