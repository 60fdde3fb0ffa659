"""The open word classes."""

from typing import Literal

PartOfSpeech = Literal["NOUN", "VERB", "ADJ", "ADV"]
PARTS_OF_SPEECH: tuple[PartOfSpeech, ...] = ("NOUN", "VERB", "ADJ", "ADV")
