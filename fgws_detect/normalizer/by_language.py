"""The steps that each language has, and what they learn from the user's text."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from functools import cache

from fgws_detect.languages import UNKNOWN, Language, get_language
from fgws_detect.languages.auto import AutoLanguage
from fgws_detect.text.corrections import Correction, Pass, Settled, normalize

from . import alphabetic, chinese
from .lexicon.base import Lexicon
from .lexicon.english import EnglishLexicon
from .words.learning import learn


def steps_of(language: Language) -> tuple[str, ...]:
    if isinstance(language, AutoLanguage):
        return tuple(dict.fromkeys(step for member in language.members for step in steps_of(member)))
    return chinese.STEPS if language.code == "zh" else alphabetic.STEPS


def learn_vocabulary(language: Language, texts: Iterable[str]) -> dict[str, int]:
    """What the normaliser keeps of the user's own texts, as counts."""
    if isinstance(language, AutoLanguage):
        return _mixed_vocabulary(language, list(texts))
    if language.code == "zh":
        return chinese.learn(texts)
    return learn(texts, _lexicon_class(language)(language)) if language.has_spaces else {}


def passes(
    language: Language,
    steps: Collection[str],
    *,
    allow: Collection[str],
    vocabulary: Mapping[str, int],
    eager: bool,
) -> list[Pass]:
    """The passes that carry out `steps`. `eager` ones also correct the slips that look honest."""
    if isinstance(language, AutoLanguage):
        return _mixed_passes(language, steps, allow, vocabulary, eager)
    if language.code == "zh":
        return chinese.passes(steps, allow=allow, vocabulary=vocabulary)
    if not language.has_spaces:
        return [find for step, find in alphabetic.SCRIPT_STEPS.items() if step in steps]
    lexicon = _lexicon_class(language)(language, allow=allow, vocabulary=vocabulary)
    return alphabetic.passes(steps, lexicon, eager=eager)


def _lexicon_class(language: Language) -> type[Lexicon]:
    return EnglishLexicon if language.code == "en" else Lexicon


def _mixed_vocabulary(language: AutoLanguage, texts: list[str]) -> dict[str, int]:
    """Keys are "code:term". Each language also has the key "code:", which says what the sample was in."""
    fitted = language.fitted_to(texts)
    by_code: dict[str, list[str]] = {code: [] for code in fitted.code.partition(":")[2].split(",")}
    for text, code in zip(texts, fitted.identify(texts), strict=True):
        by_code.get(code, []).append(text)
    return {
        f"{code}:{key}": count
        for code, own in by_code.items()
        for key, count in {"": len(own) + 1, **learn_vocabulary(get_language(code), own)}.items()
    }


def _mixed_passes(
    language: Language,
    steps: Collection[str],
    allow: Collection[str],
    vocabulary: Mapping[str, int],
    eager: bool,
) -> list[Pass]:
    vocabularies: dict[str, dict[str, int]] = defaultdict(dict)
    for key, count in vocabulary.items():
        code, _, own = key.partition(":")
        vocabularies[code][own] = count
    sampled = sorted((c for c in vocabularies if "" in vocabularies[c]), key=lambda c: -vocabularies[c][""])
    fitted = get_language("auto:" + ",".join(sampled)) if sampled and language.code == "auto" else language
    wants_all = set(steps) >= set(steps_of(language))

    @cache
    def passes_of(code: str) -> list[Pass]:
        member = get_language(code)
        chosen = [step for step in steps_of(member) if wants_all or step in steps]
        own = {key: count for key, count in vocabularies[code].items() if key}
        return passes(member, chosen, allow=allow, vocabulary=own, eager=eager)

    def by_language(text: str) -> list[Correction]:
        (code,) = fitted.identify([text])
        return [] if code == UNKNOWN else list(normalize(text, passes_of(code)).corrections)

    return [Settled(by_language)]
