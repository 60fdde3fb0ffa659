"""What transformer classifiers share, whichever runtime they are in: a window of tokens, and a head of logits."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from fgws_detect.errors import InputError
from fgws_detect.models.base import Floats, Label, Model, label_log_probs, normalize_logits
from fgws_detect.text import Text, fields

from .positions import NO_WINDOW, most_uncut_tokens
from .windows import cover, overlong_rows, visible_ends


class TokenizedModel(Model):
    """A head with one logit has two classes, of which that logit is the second's."""

    window: int
    _takes_threads = False
    _options: Mapping[str, Any] = {}
    """Those that were given to `as_model` and change the answers."""
    _class_names: tuple[Label, ...] = (0, 1)

    @property
    @abstractmethod
    def _labels(self) -> tuple[Label, ...]:
        """A name for each logit."""

    @property
    @abstractmethod
    def _token_limit(self) -> int:
        """The most tokens that the network can take, however the tokenizer is set."""

    @abstractmethod
    def logits(self, texts: Sequence[Text], exact: bool) -> Floats:
        """The head's output for each text, not counted as queries."""

    @abstractmethod
    def count_tokens(self, texts: list[str]) -> list[int]:
        """Without the special tokens, and however long the text is."""

    @abstractmethod
    def special_tokens(self, is_pair: bool) -> int:
        """How many tokens of the window the tokenizer takes for itself."""

    @abstractmethod
    def _encoding(self, text: Text) -> Any:
        """The `tokenizers.Encoding` that the network gets. None if there is none, or the text loses its start."""

    @property
    def classes(self) -> tuple[Label, ...]:
        return labels if len(labels := self._labels) > 1 else self._class_names

    def _log_probs(self, texts: list[Text], exact: bool) -> Floats:
        if not texts:
            return np.empty((0, self.outcome_count))
        return self.log_probs_of(self.logits(texts, exact))

    def log_probs_of(self, logits: Any) -> Floats:
        """From the head's output to a column for each outcome."""
        return label_log_probs(logits) if self.multi_label else normalize_logits(logits)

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
        if "max_length" in options:
            if options["max_length"] <= self.special_tokens(False):
                raise InputError(f"a max_length of {options['max_length']} leaves no room for the text")
            self.window = min(self._token_limit, options["max_length"])
        self._options = {
            **self._options,
            **{n: options[n] for n in ("max_length", "outputs") if n in options},
        }

    def _refuse_overlong(self, tokens: int, config: Mapping[str, Any]) -> None:
        if self.window == NO_WINDOW and tokens > (most := most_uncut_tokens(config)):
            raise InputError(f"the text has {tokens:,} tokens; without a max_length the limit is {most:,}")

    def _refuse_regression(self, problem_type: str | None) -> None:
        is_logit = len(self._labels) == 1 and (self.threshold is not None or "outputs" in self._options)
        if problem_type == "regression" and not is_logit:
            raise InputError(
                'the model does regression; if its one output is a logit, say --outputs logits (outputs="logits")'
            )

    def saved_options(self) -> dict[str, Any]:
        return super().saved_options() | dict(self._options)

    def visible(self, text: Text) -> tuple[int, ...]:
        if (encoding := self._encoding(text)) is None:
            return super().visible(text)
        return visible_ends(encoding, text, self.window)

    def windows(self, text: str) -> list[tuple[int, int]]:
        return cover(text, self.window - self.special_tokens(False), self.count_tokens)

    def overlong(self, texts: Sequence[Text]) -> list[int]:
        return overlong_rows(self, texts, self.window - self.special_tokens(True), self.count_tokens)


def by_kind(texts: Sequence[Text]) -> list[list[int]]:
    """The row numbers of the single texts and those of the pairs, each from short to long."""
    lengths = [sum(map(len, fields(text))) for text in texts]
    order = sorted(range(len(texts)), key=lengths.__getitem__)
    kinds = ([row for row in order if isinstance(texts[row], kind)] for kind in (str, tuple))
    return [rows for rows in kinds if rows]
