"""A model in front of another."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from fgws_detect.text import Text

from .answers import Answers
from .base import Model
from .labels import Label


class ModelWrapper(Model):
    """Behaves as `model` does, but for its answers, for which a subclass writes `_answers`.

    That method gets all the distinct texts of a request at once: batching and retrying are left to `model`.
    `queries` counts what the wrapper was asked.

    Examples
    --------
    >>> from fgws_detect import as_model
    >>> class Lowercased(ModelWrapper):
    ...     def _answers(self, texts, exact):
    ...         return self.model.ask([text.lower() for text in texts], exact=exact)
    >>> model = Lowercased(as_model(lambda texts: [0.9 if "free" in text else 0.1 for text in texts]))
    >>> model.predictions(model.ask(["FREE"]))
    [1]
    """

    def __init__(self, model: Model) -> None:
        self.model = model
        self.unknown, self.precision, self.tolerance = model.unknown, model.precision, model.tolerance
        self.source, self.multi_label, self.frame = model.source, model.multi_label, model.frame
        self.device = getattr(model, "device", "cpu")

    def _answers(self, texts: list[Text], exact: bool) -> Answers:
        return self.model.ask(texts, exact=exact)

    def _ask_distinct(self, texts: list[Text], exact: bool) -> Answers:
        return self._counted_answers(texts, exact)

    @property
    def classes(self) -> tuple[Label, ...]:
        return self.model.classes

    @property
    def has_scores(self) -> bool:
        return self.model.has_scores

    def learn_outputs(self, texts: Sequence[Text], labels: Sequence[Any] | None = None) -> None:
        self.model.learn_outputs(texts, labels)

    def visible(self, text: Text) -> tuple[int, ...]:
        return self.model.visible(text)

    def windows(self, text: str) -> list[tuple[int, int]]:
        return self.model.windows(text)

    def overlong(self, texts: Sequence[Text]) -> list[int]:
        return self.model.overlong(texts)

    def saved_options(self) -> dict[str, Any]:
        return self.model.saved_options() | super().saved_options()

    def bundle(self, folder: Path) -> str:
        return self.model.bundle(folder)
