"""An inference model that classifies by how far a text entails a sentence about each class."""

import copy
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from fgws_detect.arrays import Floats
from fgws_detect.errors import InputError
from fgws_detect.text import Text

from ..labels import Label
from .huggingface import HuggingFaceModel
from .tokenized import WindowedModel


class ZeroShotModel(WindowedModel):
    """Scores as transformers' zero-shot pipeline does. One query is a forward pass for each class.

    `as_model` gives it the `hypothesis_template`, which has `{}` for the label.
    """

    tolerance = HuggingFaceModel.tolerance

    def __init__(self, inference: HuggingFaceModel, classes: tuple[Label, ...]) -> None:
        if not classes:
            raise InputError(
                "a zero-shot model needs its candidate labels: --classes, or as_model(classes=...)"
            )
        names = [str(label).lower() for label in inference.classes]
        self._entailment = next((i for i, name in enumerate(names) if name.startswith("entail")), -1)
        self.inference, self.window = inference, inference.window
        self._labels = self._class_names = classes  # a single label is one class here, and not two
        self.multi_label = len(classes) == 1
        self.unknown, self.precision = inference.unknown, inference.precision
        self._has_half_weights = inference._has_half_weights
        inference.truncation = "only_first"

    def _configure(self, options: Mapping[str, Any]) -> None:
        self.multi_label = options.get("multi_label", self.multi_label)
        if (template := options.get("hypothesis_template")) is not None:
            self._hypotheses = [template.format(label) for label in self.classes]
            self._options = {**self._options, "hypothesis_template": template}
            if self._hypotheses[0] == template:
                raise InputError(f"the hypothesis_template {template!r} has no {{}} for the label")
        if "max_length" in options:
            self.inference = copy.copy(self.inference)
            self.inference._configure({"max_length": options["max_length"]})
            self.window, self._options = self.inference.window, {**self._options, **self.inference._options}

    def _arguments(self) -> tuple[Any, dict[str, Any]]:
        pair, options = self.inference._arguments()
        return pair, options | {"classes": self.classes}

    def bundle(self, folder: Path) -> str:
        return self.inference.bundle(folder)

    def logits(self, texts: Sequence[Text], exact: bool) -> Floats:
        premises = [text for text in texts if isinstance(text, str)]
        if len(premises) < len(texts):
            raise InputError("a zero-shot model takes single texts, and not sentence pairs")
        pairs = [(text, hypothesis) for text in premises for hypothesis in self._hypotheses]
        logits = self.inference.logits(pairs, exact).reshape(len(texts), len(self.classes), -1)
        entailment = logits[..., self._entailment]
        contradiction = logits[..., -1 if self._entailment == 0 else 0]
        return entailment - contradiction if self.multi_label else entailment

    def count_tokens(self, texts: list[str]) -> list[int]:
        return self.inference.count_tokens(texts)

    def room(self, is_pair: bool) -> int:
        return self.inference.room(True) - max(self.count_tokens(self._hypotheses))

    def _encoding(self, text: Text) -> Any:
        shortest = min(self._hypotheses, key=len)
        return self.inference._encoding((text, shortest)) if isinstance(text, str) else None
