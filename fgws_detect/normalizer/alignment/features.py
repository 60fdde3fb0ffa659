"""What the table weighs besides the edits. Each feature has a weight for each family of disguise."""

import math
import re
from collections.abc import Collection, Mapping, Sequence
from itertools import pairwise

from fgws_detect.normalizer.lexicon.base import FELT, HARSH, ONE_BILLION, SOUGHT, TRIPLE, Lexicon
from fgws_detect.normalizer.scan import Scan
from fgws_detect.text.patterns import lazy_regex

from .sites import Site

Features = dict[str, float]

_PIECE = lazy_regex(r"[\p{L}\p{M}\p{Nd}'@$]+")
_CHATTY = re.compile(r"\.\.|[:;=]-?[()DPp](?!\w)")
WRONG_LETTERS = {"other vowel", "near letter", "far letter", "near letter inserted", "far letter inserted"}


def weigh(features: Features, weights: Mapping[str, float]) -> float:
    return sum([weights.get(name, 0.0) * value for name, value in features.items() if value])


def of_edits(edits: Sequence[str]) -> Features:
    """Whoever makes an edit twice will make it more often."""
    return {edit: min(edits.count(edit), 2) for edit in edits}


def _phrase_zipf(words: Sequence[str], lexicon: Lexicon) -> float:
    return sum(map(lexicon.zipf, words)) - ONE_BILLION * (len(words) - 1)


def of_string(written: str, lexicon: Lexicon) -> Features:
    """How well a string does as it stands."""
    pieces = _PIECE.findall(written) or [written]
    is_stretched = bool(TRIPLE.search(written))
    letters, is_plain = sum(map(str.isalpha, written)), written.isalpha()
    return {
        "any": 1,
        "frequency as written": not is_stretched and max(_phrase_zipf(pieces, lexicon), -9),
        "attested": not is_stretched and lexicon.is_attested(written),
        "attested, long": len(written) > 6 and lexicon.is_attested(written),
        "pieces are words": all(map(lexicon.is_plain_word, pieces)),
        "informal piece": any(piece in lexicon.informal for piece in pieces),
        "letters": min(letters, 12) / 4,
        "under three letters": letters < 3,
        "three letters": letters == 3,
        "four letters": letters == 4,
        "derived from a word": is_plain and lexicon.is_derived(written),
        "unusual letters": is_plain and max(2 - math.log10(1 + lexicon.rarest_trigram(written)), 0),
        "no vowel": is_plain and lexicon.consonants(written) == written,
        "triple letter": is_stretched,
        "number at the edge": written[-1].isdigit() or written[:2].isdigit(),
        "no dictionary": not lexicon.has_dictionary,
    }


def of_word(written: str, word: str, edits: Sequence[str], lexicon: Lexicon) -> Features:
    """How likely a word is, and how much worth hiding."""
    words = word.split()
    zipf, sensitivity = _phrase_zipf(words, lexicon), max(map(lexicon.sensitivity, words))
    bare = written.strip("0123456789_")
    has_wrong_letter = not WRONG_LETTERS.isdisjoint(edits)
    return {
        "frequency": max(min(zipf, 5.0), -9),
        "very common": max(zipf - 5.0, 0),
        "sought": sensitivity >= SOUGHT,
        "sought, with its own letters": sensitivity >= SOUGHT and not has_wrong_letter,
        "sought, frequency": (sensitivity >= SOUGHT) * (zipf - 4),
        "harsh": sensitivity == HARSH,
        "harsh, with its own letters": sensitivity == HARSH and not has_wrong_letter,
        "felt": sensitivity == FELT,
        "offensive": sensitivity >= SOUGHT and lexicon.language.is_offensive(word),
        "first letter changed": written[0] != word[0]
        and written[0].isalpha()
        and "letters swapped" not in edits,
        "last letter changed": written[-1] != word[-1],
        "lengthens a word": len(bare) > 2 and bare != word and bare in lexicon.words,
        "known misspelling": len(written) > 6 and 1.5 < lexicon.zipf(written) < zipf - 2,
        "several letters doubled": edits.count("letter doubled") > 1,
        "wrong letter, no dictionary": has_wrong_letter and not lexicon.has_dictionary,
        "short word among several": len(words) > 1
        and not all(len(w) > 3 or w in lexicon.language.stop_words for w in words),
    }


def with_small_l(written: str) -> str:
    """In many fonts a capital I is drawn as an l."""
    return written.replace("I", "l").lower() if "I" in written and not written.isupper() else ""


def of_context(scan: Scan, site: Site, word: str) -> Features:
    """How well the word goes between its neighbours, and how well the string does."""
    lexicon, written = scan.lexicon, scan.text[site.start : site.end]
    before, after = scan.before(site.tokens[0]), scan.after(site.tokens[-1])
    fit, pieces = (
        lexicon.context_score(before, word, after),
        scan.folded[site.tokens.start : site.tokens.stop],
    )
    return {
        "fits": min(max(fit, 0), 2),
        "does not fit": max(-fit, 0),
        "words go together": sum(lexicon.pmi(*pair) for pair in pairwise(word.split())),
        "pieces go together": sum(max(lexicon.pmi(*pair), 0) for pair in pairwise([before, *pieces, after])),
        "capital I for l": with_small_l(written) == word,
    }


def of_writing(scan: Scan, site: Site) -> Features:
    """Capitals, by which names, acronyms and codes are told."""
    written, index = scan.text[site.start : site.end], site.tokens[0]
    is_upper = written.isupper()
    is_title = written[0].isupper() and not is_upper
    return {
        "capital at the start": is_title and scan.opens_sentence(index),
        "capital": is_title and not scan.opens_sentence(index),
        "capital beside a name": is_title and scan.adjoins_name(index),
        "capital, attested": written[0].isupper() and scan.lexicon.is_attested(site.written),
        "after a title": scan.follows_title(index),
        "all capitals": is_upper,
        "few capitals": is_upper and len(written) < 5,
        "capitals inside": not is_upper and written[1:] != written[1:].lower(),
    }


def of_style(scan: Scan, odd: Collection[str]) -> Features:
    """A long text has a slip here and there, and an informal one has many."""
    lexicon, dictionary = scan.lexicon, scan.lexicon.language.dictionary()
    lower = {match[0] for match in scan.matches if match[0].islower() and match[0].isalpha()}.difference(
        " ".join(odd).split()
    )
    slang = [word for word in lower if word not in (dictionary if len(word) < 4 else lexicon.words)]
    return {
        "length of the text": math.log10(max(len(scan.tokens), 3) / 10),
        "informal words": min(
            len(set(scan.tokens).intersection(lexicon.informal)) + bool(_CHATTY.search(scan.text)), 3
        ),
        "words of no dictionary": min(sum(map(lexicon.is_attested, slang)), 4),
    }
