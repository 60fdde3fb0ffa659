"""What a word may have been before an attack."""

from string import ascii_lowercase

from fgws_detect.caching import bounded_cache
from fgws_detect.languages import Language

_LONGEST_WORD = 24
_RARE_ZIPF = 3.5  # a commoner word is not taken for a typo
_TYPO_CHANCE = 0.1  # against a synonym of the same frequency


@bounded_cache
def originals(language: Language, word: str, version: int) -> dict[str, float]:
    """Each synonym or near spelling that could have become `word`, with how readily.

    Version 1 knows only typos in ASCII, and takes a harmless word for a swap of its offensive synonym.
    """
    if len(word) > _LONGEST_WORD or word in language.stop_words:
        return {}
    zipf = language.frequencies()
    alphabet = language.alphabet_of(word) if version > 1 else ascii_lowercase * word.isascii()
    near = _near_spellings(word, alphabet) if alphabet and zipf.get(word, 0) < _RARE_ZIPF else []
    synonyms = filter(zipf.__contains__, language.own_synonyms(word))
    chances = dict.fromkeys(filter(zipf.__contains__, near), _TYPO_CHANCE)
    chances |= {other: 1.0 for other in synonyms if version == 1 or not _is_offensive(language, other)}
    return {
        other: chance
        for other, chance in chances.items()
        if other != word and other not in language.stop_words
    }


@bounded_cache
def _is_offensive(language: Language, word: str) -> bool:
    return language.is_offensive(word)


def _near_spellings(word: str, alphabet: str) -> list[str]:
    """One deletion, swap, insertion or substitution away."""
    cuts = [(word[:at], word[at : at + 1], word[at + 1 :]) for at in range(len(word) + 1)]
    near = [head + tail for head, _, tail in cuts]
    near += [head + tail[:1] + own + tail[1:] for head, own, tail in cuts]
    near += [head + new + rest for head, own, tail in cuts for rest in (own + tail, tail) for new in alphabet]
    return near
