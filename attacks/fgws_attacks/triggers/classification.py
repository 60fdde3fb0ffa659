"""A trigger against one class of a classifier."""

from collections.abc import Callable
from typing import Any

from fgws_detect.errors import InputError
from fgws_detect.languages import get_language
from fgws_detect.models import Model
from fgws_detect.models.labels import LabelMap
from fgws_detect.text import Text

from ..constraints.meaning import LANGUAGES, describes_nothing
from ..models.true_classes import classes_of
from ..whitebox.access import with_gradients
from .api import Effort, find_trigger, pmi
from .objectives import Classification


def classifier_trigger(
    model: Model,
    texts: list[Text],
    labels: list[Any] | None,
    effort: Effort,
    *,
    label: Any,
    target: Any = None,
    transfer: Model | None = None,
    any_word: bool = False,
    language: str = "en",
    advance: Callable[[int], None] = lambda done: None,
) -> dict[str, Any]:
    """Words that make the model get texts of the class `label` wrong. In English they are free of praise and blame.

    The PMI is that of each word with `target`, or else with the other classes, over all of `texts`.
    """
    task, plugin = _task(with_gradients(model, "a trigger search"), label, target), get_language(language)
    if task.label == task.target:
        raise InputError("the target must be another class than the one attacked")
    classes = classes_of(model, texts, labels or [None] * len(texts))

    def allows(word: str) -> bool:
        return any_word or (
            not plugin.may_offend(word)
            and (
                describes_nothing(word)
                if language in LANGUAGES
                else not word.isascii() and not plugin.is_negation(word)
            )
        )

    examples = [text for text, own in zip(texts, classes, strict=True) if own == task.label]
    second = None if transfer is None else _task(transfer, label, target)
    figures = find_trigger(task, examples, effort, allows=allows, transfer=second, advance=advance)
    wanted = classes != task.label if task.target is None else classes == task.target
    return figures | {"pmi": pmi(figures["trigger"], texts, wanted.tolist(), plugin)}


def _task(model: Model, label: Any, target: Any) -> Classification:
    classes = LabelMap(model.classes)
    if (index := classes.index(label)) is None:
        raise InputError("name the class to attack")
    return Classification(model, index, classes.index(target))
