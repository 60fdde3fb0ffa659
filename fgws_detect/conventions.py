"""What it takes for an estimator over text to feel native in scikit-learn."""

import copy
from typing import Any, Self

from fgws_detect.languages.english.wordnet import portable
from fgws_detect.text import Text, fields


class TextInputMixin:
    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()  # type: ignore[misc]
        tags.input_tags.string = True
        tags.input_tags.two_d_array = False
        return tags


class SharedParametersMixin:
    """Clones without copying the parameters.

    The usual clone would unfit a scikit-learn model, copy a network's weights, and fail on NLTK's open files.
    """

    def __sklearn_clone__(self) -> Self:
        return type(self)(**self.get_params(deep=False))  # type: ignore[attr-defined]


class ThesaurusMixin:
    """Lets an estimator be pickled whatever its `synonyms` parameter holds."""

    synonyms: Any

    def __getstate__(self) -> dict[str, Any]:
        state: Any = super().__getstate__()
        return {**state, "synonyms": portable(self.synonyms)}


class FrozenDetectorMixin:
    """Keeps `detector` fitted through `clone`, since a pipeline's training text must never set a threshold."""

    detector: Any

    def __sklearn_clone__(self) -> Self:
        twin: Self = copy.copy(self)
        for name in [name for name in vars(twin) if name.endswith("_")]:
            delattr(twin, name)
        # A copy, so that a search over detector__fpr leaves the user's own detector alone.
        twin.detector = copy.copy(self.detector)
        return twin


def like_input(X: Any, texts: list[Text]) -> Any:
    """A frame for a frame, as the next step may choose columns by name; otherwise the list."""
    if hasattr(X, "columns") and hasattr(X, "index"):
        return type(X)(list(map(fields, texts)), index=X.index, columns=X.columns)
    return texts
