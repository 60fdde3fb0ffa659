"""The steps that each language has, and what they learn from the user's text."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import cache, partial

from fgws_detect.languages import UNKNOWN, Language, get_language
from fgws_detect.text.batch import Batch
from fgws_detect.text.corrections import Correction, Pass, settle

from . import alphabetic
from .lexicon.base import Lexicon
from .lexicon.english import EnglishLexicon
from .lexicon.learning import learn

Corrector = Callable[[Sequence[str], Batch | None], dict[int, list[Correction]]]
"""The corrections of strings, by row. A row that has none may be absent. The batch has their words, if given."""


@cache
def steps_of(language: Language) -> tuple[str, ...]:
    if members := getattr(language, "members", ()):
        return tuple(dict.fromkeys(step for member in members for step in steps_of(member)))
    if language.code == "zh":
        from . import chinese

        return chinese.STEPS
    return alphabetic.STEPS


def learn_vocabulary(language: Language, texts: Iterable[str]) -> dict[str, int]:
    """What the normaliser keeps of the user's own texts, as counts."""
    if hasattr(language, "members"):
        return _mixed_vocabulary(language, list(texts))
    if language.code == "zh":
        from . import chinese

        return chinese.learn(texts)
    return learn(texts, _lexicon_class(language)(language)) if language.has_spaces else {}


def corrector(
    language: Language,
    steps: Collection[str],
    allow: Collection[str],
    vocabulary: Mapping[str, int],
    sensitive: Collection[str] | None,
    eager: bool,
) -> Corrector:
    """What carries out `steps`. An `eager` one also corrects the slips that look honest."""
    if hasattr(language, "members"):
        return _mixed_corrector(language, steps, allow, vocabulary, sensitive, eager)
    if language.code == "zh":
        from . import chinese

        return partial(_one_by_one, chinese.passes(steps, allow=allow, vocabulary=vocabulary))
    if not language.has_spaces:
        return partial(_one_by_one, [find for step, find in alphabetic.SCRIPT_STEPS.items() if step in steps])
    lexicon = _lexicon_class(language)(language, allow=allow, vocabulary=vocabulary, sensitive=sensitive)
    return alphabetic.AlphabeticCorrector(steps, lexicon, eager=eager)


def _one_by_one(passes: list[Pass], texts: Sequence[str], _: Batch | None) -> dict[int, list[Correction]]:
    return {row: settle(text, passes, str) for row, text in enumerate(texts)}


def _lexicon_class(language: Language) -> type[Lexicon]:
    return EnglishLexicon if language.code == "en" else Lexicon


def _mixed_vocabulary(language: Language, texts: list[str]) -> dict[str, int]:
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


def _mixed_corrector(
    language: Language,
    steps: Collection[str],
    allow: Collection[str],
    vocabulary: Mapping[str, int],
    sensitive: Collection[str] | None,
    eager: bool,
) -> Corrector:
    vocabularies: dict[str, dict[str, int]] = defaultdict(dict)
    for key, count in vocabulary.items():
        code, _, own = key.partition(":")
        vocabularies[code][own] = count
    sampled = sorted((c for c in vocabularies if "" in vocabularies[c]), key=lambda c: -vocabularies[c][""])
    fitted = get_language("auto:" + ",".join(sampled)) if sampled and language.code == "auto" else language
    wants_all = set(steps) >= set(steps_of(language))

    @cache
    def corrector_of(code: str) -> Corrector:
        member = get_language(code)
        chosen = [step for step in steps_of(member) if wants_all or step in steps]
        own = {key: count for key, count in vocabularies[code].items() if key}
        return corrector(member, chosen, allow, own, sensitive, eager)

    def correct(texts: Sequence[str], _: Batch | None) -> dict[int, list[Correction]]:
        rows = defaultdict(list)
        for row, code in enumerate(fitted.identify(texts)):
            rows[code].append(row)
        return {
            own[place]: found
            for code, own in rows.items()
            if code != UNKNOWN
            for place, found in corrector_of(code)([texts[row] for row in own], None).items()
        }

    return correct
