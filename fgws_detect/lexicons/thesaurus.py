"""What attacks and FGWS ask of a source of synonyms."""

from collections.abc import Sequence
from typing import Literal, Protocol, runtime_checkable

PartOfSpeech = Literal["NOUN", "VERB", "ADJ", "ADV"]
PARTS_OF_SPEECH: tuple[PartOfSpeech, ...] = ("NOUN", "VERB", "ADJ", "ADV")


@runtime_checkable
class Thesaurus(Protocol):
    def synonyms(self, lemma: str, pos: PartOfSpeech) -> Sequence[str]:
        """Other lemmas of the same meaning, in lower case and a stable order. Phrases contain a space."""
