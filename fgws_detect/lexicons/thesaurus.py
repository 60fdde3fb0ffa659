"""What attacks and FGWS ask of a source of synonyms, and what a user may give as one."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any, Protocol, runtime_checkable

from fgws_detect.errors import InputError

from .parts_of_speech import PARTS_OF_SPEECH, PartOfSpeech
from .wordnet_table import WordNet

__all__ = ["PARTS_OF_SPEECH", "PartOfSpeech", "Thesaurus", "as_thesaurus", "portable"]

_derived = lru_cache(maxsize=2)(WordNet.from_nltk)


@runtime_checkable
class Thesaurus(Protocol):
    def synonyms(self, lemma: str, pos: PartOfSpeech) -> Sequence[str]:
        """Other lemmas of the same meaning, in lower case and a stable order. Phrases contain a space."""


def portable(synonyms: Any) -> Any:
    """An NLTK reader holds open files, so it cannot be pickled or copied. Its table can. The rest stays as is."""
    return _derived(synonyms) if hasattr(synonyms, "all_lemma_names") else synonyms


def as_thesaurus(synonyms: Any) -> Thesaurus | None:
    """A user's `synonyms` option: None, an NLTK WordNet reader, or anything with `synonyms(lemma, pos)`."""
    thesaurus = portable(synonyms)
    if thesaurus is None or isinstance(thesaurus, Thesaurus):
        return thesaurus
    raise InputError("synonyms must be an NLTK WordNet reader or have a method synonyms(lemma, pos)")
