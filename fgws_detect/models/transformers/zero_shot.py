"""An inference model that classifies by how far a text entails a sentence about each class."""

import copy
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from fgws_detect.errors import InputError
from fgws_detect.models.base import Floats, Label, Model, label_log_probs, normalize_logits
from fgws_detect.text import Text

from .huggingface import HuggingFaceModel
from .windows import cover, overlong_rows


class ZeroShotModel(Model):
    """Scores as transformers' zero-shot pipeline does. One query is a forward pass for each class.

    Parameters
    ----------
    inference : HuggingFaceModel
    classes : tuple
        The candidate labels.
    template : str
        The hypothesis, with `{}` for the label.
    """

    tolerance = HuggingFaceModel.tolerance
    _takes_threads = False

    def __init__(self, inference: HuggingFaceModel, classes: tuple[Label, ...], template: str) -> None:
        if not classes:
            raise InputError(
                "a zero-shot model needs its candidate labels: --classes, or as_model(classes=...)"
            )
        if template.format(classes[0]) == template:
            raise InputError(f"the hypothesis_template {template!r} has no {{}} for the label")
        entailing = [
            i for i, label in enumerate(inference.classes) if str(label).lower().startswith("entail")
        ]
        self._entailment = entailing[0] if entailing else -1
        self.inference = copy.copy(inference)
        self.inference.truncation = "only_first"
        self._classes, self.template = classes, template
        self.multi_label = len(classes) == 1
        self.unknown, self.precision = inference.unknown, inference.precision

    def _configure(self, options: Mapping[str, Any]) -> None:
        self.multi_label = options.get("multi_label", self.multi_label)
        if "max_length" in options:
            self.inference = copy.copy(self.inference)
            self.inference._configure({"max_length": options["max_length"]})

    @property
    def _has_exact_twin(self) -> bool:
        return self.inference._has_exact_twin

    def saved_options(self) -> dict[str, Any]:
        return (
            self.inference.saved_options() | super().saved_options() | {"hypothesis_template": self.template}
        )

    @property
    def classes(self) -> tuple[Label, ...]:
        return self._classes

    @property
    def _hypotheses(self) -> list[str]:
        return [self.template.format(label) for label in self._classes]

    def _log_probs(self, texts: list[Text], exact: bool) -> Floats:
        premises = [text for text in texts if isinstance(text, str)]
        if len(premises) < len(texts):
            raise InputError("a zero-shot model takes single texts, and not sentence pairs")
        pairs = [(text, hypothesis) for text in premises for hypothesis in self._hypotheses]
        logits = self.inference.logits(pairs, exact).reshape(len(texts), len(self._classes), -1)
        entailment = logits[..., self._entailment]
        if self.multi_label:
            return label_log_probs(entailment - logits[..., -1 if self._entailment == 0 else 0])
        return normalize_logits(entailment)

    def visible(self, text: Text) -> tuple[int, ...]:
        if not isinstance(text, str):
            return super().visible(text)
        return self.inference.visible((text, min(self._hypotheses, key=len)))[:1]

    @property
    def _room(self) -> int:
        taken = self.inference.special_tokens(True) + max(self.inference.count_tokens(self._hypotheses))
        return self.inference.window - taken

    def windows(self, text: str) -> list[tuple[int, int]]:
        return cover(text, self._room, self.inference.count_tokens)

    def overlong(self, texts: Sequence[Text]) -> list[int]:
        return overlong_rows(self, texts, self._room, self.inference.count_tokens)

    def bundle(self, folder: Path) -> str:
        return self.inference.bundle(folder)

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self.precision = self.inference.precision  # chosen anew for this machine
