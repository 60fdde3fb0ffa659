"""How much each word surprises a causal language model. A substitute seldom fits as well as the original."""

import os
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

import numpy as np

from fgws_detect.arrays import Floats, Indices
from fgws_detect.errors import InputError
from fgws_detect.models.transformers.causal_lm import DEFAULT_LANGUAGE_MODEL, CausalLM, Tokens
from fgws_detect.text import Word, fields
from fgws_detect.text.batch import Batch
from fgws_detect.text.patterns import lazy_regex

_MOST_WORDS, _MOST_CHARACTERS = 256, 4_000  # of each side of a pair
_MOST_EXCESS = 5.0  # so that a name does not outweigh a sentence
_PROBE = " a quiet film about a difficult year."

_PIECE = lazy_regex(r"(?i)n['’]t\b|[\p{L}\p{N}\p{M}]+?(?=n['’]t\b)|[\p{L}\p{N}\p{M}]+|\S")
_JOIN_THE_LAST = frozenset([*".,;:!?)]}%'’-/", "n't", "n’t"])
_JOIN_THE_NEXT = frozenset("([{$#@'’-/")


def as_read(text: str, *, has_spaces: bool) -> tuple[str, Indices, Indices]:
    """In lower case and with standard spacing, so that no tool's way of writing shows.

    Also where each word or sign ends in that, and where it starts in `text`.

    Examples
    --------
    >>> as_read("It  is n't GOOD , is it ?", has_spaces=True)[0]
    " it isn't good, is it?"
    """
    pieces, starts, last = [], [], ""
    for match in _PIECE.finditer(text):
        piece = match[0].lower().replace("’", "'")
        is_joined = not has_spaces or piece in _JOIN_THE_LAST or last in _JOIN_THE_NEXT
        pieces.append(piece if is_joined else f" {piece}")
        starts.append(match.start())
        last = piece
    return "".join(pieces), np.cumsum([*map(len, pieces)], dtype=np.intp), np.array(starts, np.intp)


def open_language_model(option: Any, device: str) -> CausalLM | None:
    """That of a detector's `language_model`. It runs in float32, so that scores are the same on every machine."""
    if option is None or option is False:
        return None
    if option is not True and not isinstance(option, str | os.PathLike):
        raise InputError(f"language_model must be True, or a Hugging Face name or folder; got {option!r:.80}")
    name = DEFAULT_LANGUAGE_MODEL if option in (True, "default") else os.fspath(option)
    return _opened(os.path.abspath(name) if os.path.isdir(name) else name, device)


def language_model_state(model: CausalLM | None) -> dict[str, Any] | None:
    return {"name": model.name, "probe": model.tokens([_PROBE])[0].surprises} if model else None


def restored_language_model(state: dict[str, Any] | None, device: str) -> CausalLM | None:
    if not (state and (model := open_language_model(state["name"], device))):
        return None
    now, saved = model.tokens([_PROBE])[0].surprises, state["probe"]
    if len(now) != len(saved) or not np.allclose(now, saved, atol=0.02):
        raise InputError(
            f"the language model {model.name!r} is not the one that this detector was fitted with: "
            "put that one back, or use `fgws calibrate --like`"
        )
    return model


@lru_cache(maxsize=2)
def _opened(name: str, device: str) -> CausalLM:
    model = CausalLM(name, device=device, precision="float32")
    if not model.tokenizer.is_fast or not model.is_causal():
        raise InputError(f"{name!r} is no left-to-right language model with a fast tokenizer")
    return model


class Surprises:
    """Two values for each token of a batch. They are 0 until its row has been read, as most rows never are."""

    def __init__(
        self, model: CausalLM, batch: Batch, rates: Floats, *, has_spaces: bool, skipped: Iterable[int] = ()
    ) -> None:
        """`rates` has each token's probability out of context. The `skipped` rows are never read."""
        self._model, self._batch, self._rates = model, batch, rates
        self._has_spaces, self._read = has_spaces, set(skipped)
        self.excess, self.rivals = np.zeros((2, len(batch.ids)))
        """How much more a word surprises than its frequency explains; and how much likelier its neighbours were."""

    def read(self, rows: Iterable[int]) -> None:
        sides = []
        for row in sorted(set(rows) - self._read):
            self._read.add(row)
            first = self._batch.starts.item(row)
            for field, side in enumerate(fields(self._batch.texts[row])):
                words = [word for word in self._batch.tokens(row) if word.field == field]
                if read := [word for word in words[:_MOST_WORDS] if word.end <= _MOST_CHARACTERS]:
                    sides.append((first, read, *as_read(side[: read[-1].end], has_spaces=self._has_spaces)))
                first += len(words)
        found = self._model.tokens([text for _, _, text, *_ in sides])
        for (first, words, _, ends, starts), tokens in zip(sides, found, strict=True):
            self._note(first, words, starts[ends[:-1].searchsorted(tokens.ends)], tokens)

    def _note(self, first: int, words: list[Word], sources: Indices, tokens: Tokens) -> None:
        """`sources` has a place in the text for each of the model's `tokens`. The first of `words` is token `first`."""
        starts, ends = np.array([word[:2] for word in words]).T
        owners = starts.searchsorted(sources, "right") - 1
        (inside,) = ((owners >= 0) & (sources < ends[owners])).nonzero()
        read, openings = np.unique(owners[inside], return_index=True)
        excess = np.add.reduceat(tokens.surprises[inside], openings) + np.log(self._rates[first + read])
        self.excess[first + read] = excess.clip(-_MOST_EXCESS, _MOST_EXCESS)
        self.rivals[first + read] = tokens.rivals[inside[openings]]
