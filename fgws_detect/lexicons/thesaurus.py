"""What attacks and FGWS ask of a source of synonyms, and what a user may give as one."""

import os
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, Protocol, runtime_checkable

from fgws_detect.errors import InputError

from .libreoffice import load_thesaurus
from .parts_of_speech import PARTS_OF_SPEECH, PartOfSpeech
from .wordnet_table import WordNet

__all__ = ["PARTS_OF_SPEECH", "PartOfSpeech", "Thesaurus", "as_thesaurus", "portable"]

_derived = lru_cache(maxsize=2)(WordNet.from_nltk)


@runtime_checkable
class Thesaurus(Protocol):
    def synonyms(self, lemma: str, pos: PartOfSpeech) -> Sequence[str]:
        """Other lemmas of the same meaning, in lower case and a stable order. Phrases contain a space."""


def portable(synonyms: Any) -> Any:
    """The `synonyms` option in a form that can be sent to a worker.

    An NLTK reader holds open files, and a path may not exist there, so both become tables. The rest stays as it is.
    """
    if isinstance(synonyms, str | os.PathLike):
        return load_thesaurus(synonyms)
    return _derived(synonyms) if hasattr(synonyms, "all_lemma_names") else synonyms


def as_thesaurus(synonyms: Any) -> Thesaurus | None:
    """A user's `synonyms` option: None, an NLTK WordNet reader, a LibreOffice thesaurus's path, or a `Thesaurus`."""
    thesaurus = portable(synonyms)
    if thesaurus is None or isinstance(thesaurus, Thesaurus):
        return thesaurus
    raise InputError(
        "synonyms must be an NLTK WordNet reader or the path of a LibreOffice thesaurus, "
        "or have a method synonyms(lemma, pos)"
    )
