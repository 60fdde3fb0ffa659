"""Named entities, from a token classifier with B- and I- tags."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from fgws_detect.models.transformers.auxiliary import AuxiliaryModel

DEFAULT_TAGGER = "dslim/bert-base-NER"


class Entity(NamedTuple):
    start: int
    end: int
    kind: str


class EntityTagger(AuxiliaryModel):
    languages = ("en",)
    auto_class = "AutoModelForTokenClassification"
    needs_offsets = True

    def entities(self, texts: Sequence[str]) -> list[list[Entity]]:
        """Text beyond the tagger's window has none."""
        if not texts:
            return []
        encoded = self._tokenize(texts)
        tags = self._map(encoded, lambda batch, _: self.network(**batch).logits.argmax(dim=-1).tolist())
        return [self._spans(encoding, row) for encoding, row in zip(encoded.encodings, tags, strict=True)]

    def _spans(self, encoding: Any, tags: list[int]) -> list[Entity]:
        """A word has the tag of its first piece."""
        found: list[Entity] = []
        open_kind = ""
        for word in dict.fromkeys(index for index in encoding.word_ids if index is not None):
            place, _, kind = self.network.config.id2label[tags[encoding.word_to_tokens(word)[0]]].partition(
                "-"
            )
            start, end = encoding.word_to_chars(word)
            if kind and place == "I" and kind == open_kind:
                found[-1] = found[-1]._replace(end=end)
            elif kind:
                found.append(Entity(start, end, kind))
            open_kind = kind
        return found
