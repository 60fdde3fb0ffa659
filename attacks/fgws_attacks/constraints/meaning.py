"""Guards for English substitutes.

Embeddings and masked language models know which words fit the same gaps, and opposites fit them best.
"""

from fgws_detect.caching import bounded_cache
from fgws_detect.languages import get_language
from fgws_detect.languages.english.wordnet import shipped_wordnet
from fgws_detect.lexicons.thesaurus import PARTS_OF_SPEECH, PartOfSpeech
from fgws_detect.text import Word

from .polarity import FAINT, estimated_rating, listed_rating

LANGUAGES = ("en",)
"""Those that these guards have lexicons for."""

_NEGATING_PREFIXES = ("un", "in", "im", "il", "ir", "dis", "non", "mis", "anti")
_HEDGE_WORDS = """
    almost nearly rarely seldom little supposedly allegedly apparently seemingly otherwise formerly previously
    initially potentially possibly overly excessively merely falsely supposed alleged former instead elsewhere
    else however sometimes occasionally partly loosely
"""
_HEDGES = frozenset(_HEDGE_WORDS.split())
_NOISE, _GAP = 0.1, 0.3


@bounded_cache
def conform(candidate: str, word: str, tag: str, *, close: bool, keeps_polarity: bool = True) -> str | None:
    """`candidate` inflected to stand for `word`, or None if it is of another word class or may turn the sense."""
    if not word.isalpha() or not is_ordinary(candidate) or lemmas(candidate) & lemmas(word):
        return None
    form = _inflected(candidate, word, tag) or (None if close else _as_it_stands(candidate, word))
    if not form or form == word or not _keeps_sense(word, form):
        return None
    return form if not keeps_polarity or _keeps_polarity(word, form, close=close) else None


def is_ordinary(word: str) -> bool:
    """Whether a lower-case word is in the dictionary and is neither a function word nor a negation."""
    return len(word) > 2 and word not in get_language("en").stop_words and bool(_classes(word))


def are_synonyms(word: str, other: str) -> bool:
    return bool(lemmas(other) & _synonyms(word))


def adds_no_polarity(word: str, synonym: str) -> bool:
    """Whether a thesaurus's synonym brings in no praise or blame that `word` lacks."""
    polarities = set(map(polarity, synonym.split()))
    return polarities <= {0, *map(polarity, word.split())}


def _keeps_sense(word: str, substitute: str) -> bool:
    """Praise for blame is an opposite in any task."""
    if polarity(word) * polarity(substitute) < 0 or are_opposites(word, substitute):
        return False
    if are_synonyms(word, substitute):
        return True
    # WordNet lists some opposites one way only: "lack" under "have", which is a synonym of "possess".
    if any(lemmas(word) & _antonyms(synonym) for synonym in _synonyms(substitute)):
        return False
    # Sub-word encoders put "pretentious" beside "precarious" for their spelling alone.
    return word[:3] != substitute[:3] and substitute not in _HEDGES


def _keeps_polarity(word: str, substitute: str, *, close: bool) -> bool:
    if are_synonyms(word, substitute):
        return True
    if _adds_polarity(word, substitute):
        return False
    # The lexicons miss many words, so one that they call neutral may yet share the original's polarity.
    return polarity(substitute) == polarity(word) or not (close or polarity(substitute))


def changes_sense(word: str, typo: str) -> bool:
    """Whether a typo happens to spell a negation, or a word of another polarity: "fine" for "fire"."""
    english = get_language("en")
    return any(
        english.is_negation(part) or polarity(part) not in (0, polarity(word)) for part in typo.split()
    )


def is_neutral_modifier(word: str) -> bool:
    return is_neutral(word) and word_class(word) in ("JJ", "RB")


def describes_nothing(word: str) -> bool:
    """Neutral, and no adjective or adverb either, since the lexicons miss many of those: "lifeless", "sublime"."""
    return is_neutral(word) and not (
        {"ADJ", "ADV"} & set(_classes(word)) or _is_adjective(word, word_class(word))
    )


def is_neutral(word: str) -> bool:
    """Whether inserting a word adds no verdict, and takes none back."""
    if not is_ordinary(word) or polarity(word) or word in _HEDGES:
        return False
    if abs(estimated_rating(word)) >= _GAP:
        return False
    if word.startswith(_NEGATING_PREFIXES) or (word.endswith("ly") and polarity(word.removesuffix("ly"))):
        return False
    polarities = [polarity(synonym) for synonym in _synonyms(word)]
    return abs(sum(polarities)) <= len(polarities) / 5


def can_merge(phrase: str, noun: str) -> bool:
    """Whether `noun` has the number of a two-word noun phrase, and its polarity."""
    modifier, head = phrase.split(" ")
    wanted = polarity(modifier) or polarity(head)
    return is_ordinary(noun) and word_class(noun) == word_class(head) and polarity(noun) == wanted


@bounded_cache
def are_opposites(one: str, other: str) -> bool:
    """By a negating affix, or by WordNet, directly or through a synonym."""
    for a, b in ((one, other), (other, one)):
        if any(a == prefix + b for prefix in _NEGATING_PREFIXES) or a == b.removesuffix("ful") + "less":
            return True
        if (opposites := _antonyms(a)) and opposites & (lemmas(b) | _synonyms(b)):
            return True
    return False


@bounded_cache
def polarity(word: str) -> int:
    """1 for praise, -1 for blame, 0 for neither, by the lexicons of VADER and TextBlob."""
    if get_language("en").is_negation(word):
        return 0
    rating = listed_rating((word, *sorted(lemmas(word))))
    return 0 if abs(rating) < FAINT else 1 if rating > 0 else -1


def _adds_polarity(word: str, substitute: str) -> bool:
    old, new = (
        listed_rating((own, *sorted(lemmas(own)))) if polarity(own) else estimated_rating(own)
        for own in (word, substitute)
    )
    return abs(new) >= _NOISE and abs(new - old) >= _GAP and new * (new - old) > 0


def word_class(word: str) -> str:
    """The tag that a word has most often."""
    return get_language("en").tags(word, [Word(0, len(word), word)])[0]


@bounded_cache
def lemmas(word: str) -> frozenset[str]:
    return frozenset({word}.union(*_classes(word).values()))


def _inflected(candidate: str, word: str, tag: str) -> str | None:
    english, its_tag = get_language("en"), word_class(candidate)
    if its_tag == tag:
        return candidate
    if _is_adjective(word, tag) and _is_adjective(candidate, its_tag):
        return candidate
    pos = english.part_of_speech(tag)
    if pos is None or pos != english.part_of_speech(its_tag) or pos not in _classes(candidate):
        return None
    return english.inflect(_classes(candidate)[pos][0], tag)


def _as_it_stands(candidate: str, word: str) -> str | None:
    """The tagger gives a word its commonest tag only. The dictionary knows the others."""
    english = get_language("en")
    own, its = (
        {r.tag for r in english.analyses(w) if r.lemma in _classes(w).get(r.pos, ())}
        for w in (word, candidate)
    )
    return candidate if own & its else None


def _is_adjective(word: str, tag: str) -> bool:
    """The tagger takes "entertaining" for a verb and "amusing" for an adjective."""
    listed = "ADJ" in _classes(word) or bool(shipped_wordnet().senses(word, "ADJ"))
    return tag == "JJ" or (tag in ("VBG", "VBN") and listed)


@bounded_cache
def _classes(word: str) -> dict[PartOfSpeech, tuple[str, ...]]:
    import lemminflect

    known = lemminflect.getAllLemmas(word)
    return {pos: known[pos] for pos in PARTS_OF_SPEECH if pos in known}


@bounded_cache
def _synonyms(word: str) -> frozenset[str]:
    lookup = shipped_wordnet().synonyms
    return frozenset(s for lemma in lemmas(word) for pos in PARTS_OF_SPEECH for s in lookup(lemma, pos))


@bounded_cache
def _antonyms(word: str) -> frozenset[str]:
    lookup = shipped_wordnet().antonyms
    return frozenset(a for lemma in lemmas(word) for pos in PARTS_OF_SPEECH for a in lookup(lemma, pos))
