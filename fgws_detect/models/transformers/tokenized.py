"""What transformer classifiers share, whichever runtime they are in: a window of tokens, and a head of logits."""

import re
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any

from fgws_detect.arrays import Floats
from fgws_detect.errors import InputError
from fgws_detect.text import Text, encodable, fields

from ..answers import normalize_logits
from ..base import Adapter
from ..labels import Label
from .positions import NO_WINDOW, position_limit, stated_positions

_CHARACTERS_A_TOKEN = 4
_LONGEST_TOKEN = 32
"""In characters. To see whether a long text fits, only this many for each token of the window are tokenised first."""
_LAST_SPACE = re.compile(r"\s(?=\S*\Z)")
_LONGEST_WORD = 40
_MOST_UNCUT_TOKENS = 8192
"""Where no text is cut, a longer one is refused, since memory grows with the square of its length."""


class WindowedModel(Adapter):
    """A transformer classifier: it reads a limited number of tokens, and gives logits.

    A single logit stands for two classes, and is the log-odds of the second. What fits in the window is always
    found by tokenising, since Unicode normalisation can turn one character into eighteen.
    """

    window: int
    """The most tokens that it reads. The rest of a text is cut off."""
    config: Mapping[str, Any]
    """The network's settings, as in `config.json`."""
    _labels: tuple[Label, ...]
    """A name for each logit."""
    _whole_tokenizer: Any
    """One that never truncates."""
    _wanted_device: str
    _class_names: tuple[Label, ...] = (0, 1)
    _fixed_length: int | None = None
    _options: Mapping[str, Any] = {}
    """Those that were given to `as_model` and change the answers."""
    _takes_threads = False

    @abstractmethod
    def logits(self, texts: Sequence[Text], exact: bool) -> Floats:
        """The head's output for each text, not counted as queries."""

    @abstractmethod
    def count_tokens(self, texts: list[str]) -> list[int]:
        """Without the special tokens, and without truncation."""

    @abstractmethod
    def _encoding(self, text: Text) -> Any:
        """The `tokenizers.Encoding` that the network gets. None if there is none, or the text loses its start."""

    @property
    def classes(self) -> tuple[Label, ...]:
        return self._labels if len(self._labels) > 1 else self._class_names

    def _log_probs(self, texts: list[Text], exact: bool) -> Floats:
        return normalize_logits(self.logits(texts, exact), self.multi_label)

    def _name_logits(self, labels: Sequence[Label]) -> None:
        self._labels = tuple(labels)
        self.multi_label = self.config.get("problem_type") == "multi_label_classification" and len(labels) > 1

    def _configure(self, options: Mapping[str, Any]) -> None:
        if len(self._labels) > 1:
            self.multi_label = options.get("multi_label", self.multi_label)
        elif len(names := options.get("classes", self._class_names)) == 2:
            self._class_names = names
        else:
            raise InputError(f"a model with one logit has two classes, not {len(names)}")
        if options.get("outputs", "logits") != "logits" or "text_column" in options:
            raise InputError(
                "a transformer takes texts and gives logits; outputs and text_column are for other models"
            )
        if (length := options.get("max_length")) is not None:
            if length <= self.window - self.room(False):
                raise InputError(f"a max_length of {length} leaves no room for the text")
            self.window = min(length, position_limit(self.config), self._fixed_length or NO_WINDOW)
        given = {name: options[name] for name in ("max_length", "outputs") if name in options}
        self._options = {**self._options, **given}
        is_logit = len(self._labels) == 1 and (self.threshold is not None or "outputs" in self._options)
        if self.config.get("problem_type") == "regression" and not is_logit:
            raise InputError(
                'the model does regression; if its one output is a logit, say --outputs logits (outputs="logits")'
            )

    def saved_options(self) -> dict[str, Any]:
        return super().saved_options() | dict(self._options)

    @property
    def _portable_options(self) -> dict[str, Any]:
        """For a pickle, which may be opened on a machine that lacks the device."""
        device = self._wanted_device
        return {"classes": self.classes, "device": device if device.endswith("auto") else f"{device},auto"}

    def _lengths(self, encoded: Mapping[str, Any]) -> list[int]:
        """The number of tokens of each encoded text. One that is too long to run is refused."""
        lengths, stated = list(map(len, encoded["input_ids"])), stated_positions(self.config)
        most = max(_MOST_UNCUT_TOKENS, 0 if stated == NO_WINDOW else stated)
        if self.window == NO_WINDOW and (tokens := max(lengths)) > most:
            raise InputError(f"the text has {tokens:,} tokens; without a max_length the limit is {most:,}")
        return lengths

    def room(self, is_pair: bool) -> int:
        """The tokens of the window that are left for the text."""
        return self.window - int(self._whole_tokenizer.num_special_tokens_to_add(is_pair))

    def visible(self, text: Text) -> tuple[int, ...]:
        if (encoding := self._encoding(text)) is None or len(encoding) < self.window:
            return super().visible(text)
        ends = {field: end for field, (_, end) in zip(encoding.sequence_ids, encoding.offsets, strict=True)}
        return tuple(ends.get(field, 0) for field in range(len(fields(text))))

    def overlong(self, texts: Sequence[Text]) -> list[int]:
        room = self.room(True)
        most = _LONGEST_TOKEN * room
        heads = [side[:most] for text in texts for side in fields(text)]
        counts = iter(self.count_tokens(heads) if heads else ())
        return [
            row
            for row, sides in enumerate(map(fields, texts))
            if (sum(next(counts) for _ in sides) >= room or max(map(len, sides)) > most)
            and (
                self.visible(texts[row]) != tuple(map(len, sides))
                or any(len(self.windows(side)) > 1 for side in sides)
            )
        ]

    def windows(self, text: str) -> list[tuple[int, int]]:
        """Each window overlaps the next by a quarter."""
        room, count = self.room(False), self.count_tokens
        head = text[: _LONGEST_TOKEN * room]
        if count([head])[0] <= room and (head == text or count([text])[0] <= room):
            return [(0, len(text))]
        spans: list[tuple[int, int]] = []
        start, size = 0, _CHARACTERS_A_TOKEN * room
        while True:
            end = _word_boundary(text, start, start + size)
            [tokens] = count([text[start:end]])
            size = max(1, min(2 * size, int(0.93 * (end - start) * room / max(1, tokens))))
            if tokens > room and end > start + 1:
                continue
            spans.append((start, end))
            if end == len(text):
                return spans
            start = _word_boundary(text, start, end - (end - start) // 4)


def tokenizer_input(texts: Sequence[Text]) -> list[Any]:
    """Texts and pairs as a tokenizer takes a batch of them."""
    return [encodable(text) if isinstance(text, str) else tuple(map(encodable, text)) for text in texts]


def _word_boundary(text: str, start: int, at: int) -> int:
    """`at`, or the last space a little before it."""
    if at >= len(text):
        return len(text)
    space = _LAST_SPACE.search(text, max(at - _LONGEST_WORD, (start + at) // 2 + 1), at + 1)
    return space.start() if space else at
