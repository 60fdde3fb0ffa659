"""Words that a masked language model proposes."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

from fgws_detect.errors import InputError
from fgws_detect.models.transformers.auxiliary import AuxiliaryModel
from fgws_detect.models.transformers.batching import Encoded

Span = tuple[int, int]

_PREDICTIONS = 400
_MOST_PIECES = 12
_PREDICTIONS_A_PIECE = 4
_BEAM = 24


class Fill(NamedTuple):
    word: str
    log_prob: float


class _Guess(NamedTuple):
    token: int
    log_prob: float


class MaskedLM(AuxiliaryModel):
    auto_class = "AutoModelForMaskedLM"
    needs_offsets = True

    def fill(self, gaps: Sequence[tuple[str, str]]) -> list[list[Fill]]:
        """The likeliest whole words, of 400 tokens, between each short left and right context."""
        mask = self.tokenizer.mask_token
        if mask is None:
            raise InputError(f"{self.name!r} has no mask token")
        texts = [left.replace(mask, "") + mask + right.replace(mask, "") for left, right in gaps]
        encoded = self._tokenize(texts)
        wanted = self.tokenizer.mask_token_id
        places = [[i for i, token in enumerate(ids) if token == wanted][:1] for ids in encoded["input_ids"]]
        return [
            self._whole_words(guesses[0], opens_text=not left) if guesses else []
            for guesses, (left, _) in zip(self._guess(encoded, places, _PREDICTIONS), gaps, strict=True)
        ]

    def alternatives(self, requests: Sequence[tuple[str, Sequence[Span]]]) -> list[list[list[str]]]:
        """For each span of each text, the words predicted in its place by one pass over the unmasked text.

        A text longer than the model's window takes one pass a window.
        """
        encoded = self._tokenize([text for text, _ in requests], return_overflowing_tokens=True)
        owners = encoded["overflow_to_sample_mapping"]
        pieces = [
            _pieces(encoding.offsets, requests[owner][1])
            for encoding, owner in zip(encoded.encodings, owners, strict=True)
        ]
        places = [sorted({place for found in by_span.values() for place in found}) for by_span in pieces]
        words: list[list[list[str]]] = [[[] for _ in spans] for _, spans in requests]
        for owner, by_span, row, guesses in zip(
            owners, pieces, places, self._guess(encoded, places, _PREDICTIONS), strict=True
        ):
            guesses_at = dict(zip(row, guesses, strict=True))
            for index, found in by_span.items():
                opens_text = requests[owner][1][index][0] == 0
                words[owner][index] = self._words([guesses_at[place] for place in found], opens_text)
        return words

    def _words(self, pieces: list[list[_Guess]], opens_text: bool) -> list[str]:
        whole = [fill.word for fill in self._whole_words(pieces[0], opens_text=opens_text)]
        if not 1 < len(pieces) <= _MOST_PIECES:
            return whole
        joined = (self.tokenizer.decode(tokens).strip() for tokens in beam(pieces))
        return list(dict.fromkeys([*filter(str.isalpha, joined), *whole]))

    def _whole_words(self, guesses: list[_Guess], *, opens_text: bool) -> list[Fill]:
        fills = ((self._spelling(guess.token), guess.log_prob) for guess in guesses)
        return [
            Fill(text.strip(), log_prob)
            for text, log_prob in fills
            if text.strip().isalpha() and (text[0] == " " or (opens_text and text[0].isupper()))
        ]

    def _spelling(self, token: int) -> str:
        """A token as it reads after another word: one that starts a word has a leading space."""
        if token not in self._spellings:
            after = self.tokenizer.encode("a", add_special_tokens=False)
            self._spellings[token] = self.tokenizer.decode([*after, token]).lstrip()[1:]
        return self._spellings[token]

    @cached_property
    def _spellings(self) -> dict[int, str]:
        return {}

    def _guess(self, encoded: Encoded, places: list[list[int]], count: int) -> list[list[list[_Guess]]]:
        """The likeliest tokens at some places of each row."""

        def forward(batch: dict[str, Any], rows: list[int]) -> list[list[list[_Guess]]]:
            wanted = [(i, place) for i, row in enumerate(rows) for place in places[row]]
            found = iter(self._top_tokens(batch, wanted, count) if wanted else ())
            return [[next(found) for _ in places[row]] for row in rows]

        return self._map(encoded, forward)

    def _top_tokens(
        self, batch: dict[str, Any], wanted: list[tuple[int, int]], count: int
    ) -> list[list[_Guess]]:
        rows, columns = map(list, zip(*wanted, strict=True))

        # The output layer costs as much as half the network, and most places do not need it.
        def narrow(module: Any, inputs: Any, output: Any) -> None:
            output.last_hidden_state = output.last_hidden_state[rows, columns][None]

        with self.network.base_model.register_forward_hook(narrow):
            logits = self.network(**batch).logits[0]
        top = logits.float().log_softmax(dim=-1).topk(min(count, logits.shape[-1]))
        return [
            list(map(_Guess, tokens, log_probs))
            for tokens, log_probs in zip(top.indices.tolist(), top.values.tolist(), strict=True)
        ]


def beam(pieces: Sequence[Sequence[tuple[int, float]]]) -> list[list[int]]:
    """The likeliest combinations of one token a piece. Pieces are independent, so the beam is exact."""
    kept: list[tuple[float, list[int]]] = [(0.0, [])]
    for guesses in pieces:
        longer = [
            (total + log_prob, [*tokens, token])
            for total, tokens in kept
            for token, log_prob in guesses[:_PREDICTIONS_A_PIECE]
        ]
        kept = sorted(longer, key=lambda item: -item[0])[:_BEAM]
    return [tokens for _, tokens in kept]


def _pieces(offsets: list[Span], spans: Sequence[Span]) -> dict[int, list[int]]:
    """Which tokens make up each span."""
    owner = {position: index for index, (start, end) in enumerate(spans) for position in range(start, end)}
    pieces = defaultdict(list)
    for place, (start, end) in enumerate(offsets):
        if start < end and end - 1 in owner:
            pieces[owner[end - 1]].append(place)
    return pieces
