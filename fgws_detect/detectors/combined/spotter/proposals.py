"""Words that a masked language model would put in the place of others, for the spotter to practise on."""

from collections.abc import Sequence
from typing import Any

from fgws_detect.models.auxiliary import AuxiliaryModel

Proposals = dict[tuple[int, int], list[str]]
"""By the span of the word that they would replace."""

_CANDIDATES = 8


class Proposer(AuxiliaryModel):
    """Reads each passage once and unmasked, as BERT-Attack does, so a proposal is related to the word it replaces."""

    auto_class = "AutoModelForMaskedLM"
    needs_offsets = True

    def proposals(self, passages: Sequence[str]) -> dict[str, Proposals]:
        """For the words that are one token each."""
        encoded = self._tokenize(passages)
        spellings = self.tokenizer.batch_decode([[token] for token in range(len(self.tokenizer))])

        def likeliest(batch: dict[str, Any], rows: list[int]) -> list[list[list[int]]]:
            return list(
                self.network(**batch).logits[..., : len(spellings)].topk(_CANDIDATES).indices.tolist()
            )

        found: dict[str, Proposals] = {}
        for passage, encoding, tokens in zip(
            passages, encoded.encodings, self._map(encoded, likeliest), strict=True
        ):
            found[passage] = {
                (start, end): _others(passage[start:end], [spellings[token] for token in own])
                for (start, end), own in zip(encoding.offsets, tokens, strict=False)
            }
        return found


def _others(word: str, spellings: list[str]) -> list[str]:
    """The whole words that are no form of `word`."""
    whole = (spelling[1:].lower() for spelling in spellings if spelling[:1] == " " and spelling[1:].isalpha())
    return [other for other in whole if other[:4] != word[:4].lower()]
