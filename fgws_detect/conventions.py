"""What it takes for an estimator over text to feel native in scikit-learn."""

from collections.abc import Iterator
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, clone

from fgws_detect.errors import InputError
from fgws_detect.fitted import FittedMixin
from fgws_detect.text import Text, as_rows


class TextInputMixin:
    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()  # type: ignore[misc]
        tags.input_tags.string = True
        tags.input_tags.two_d_array = False
        return tags


class SharedParametersMixin(FittedMixin):
    """Clones as scikit-learn does, but what a parameter has learned is kept, and shared with the original.

    The usual clone would unfit a scikit-learn model, copy a network's weights, and fail on NLTK's open files. It
    would also unfit a step's `detector`, and a pipeline's training text must never set a threshold.
    """

    def __sklearn_clone__(self) -> Self:
        twin = type(self)(**_with_own_parameters(self.get_params(deep=False)))  # type: ignore[attr-defined]
        _copy_settings(self, twin)
        return twin


def _with_own_parameters(value: Any) -> Any:
    """A copy on which `set_params` at any depth leaves the original alone. It is still fitted."""
    if type(value) is dict:
        return {key: _with_own_parameters(item) for key, item in value.items()}
    if type(value) in (list, tuple):
        return type(value)(map(_with_own_parameters, value))
    if not isinstance(value, BaseEstimator):
        return value
    twin = object.__new__(type(value))
    own = vars(value)
    vars(twin).update(
        own, **{name: _with_own_parameters(own[name]) for name in own.keys() & value.get_params(False)}
    )
    _copy_settings(value, twin)
    return twin


def _copy_settings(original: Any, twin: Any) -> None:
    """Metadata requests, `set_output` and callbacks: what `sklearn.clone` carries over beside the parameters."""
    settings = vars(original)
    if "_metadata_request" in settings:
        twin._metadata_request = clone(settings["_metadata_request"], safe=False)
    if "_sklearn_output_config" in settings:
        twin._sklearn_output_config = dict(settings["_sklearn_output_config"])
    if "_skl_callbacks" in settings:
        twin._skl_callbacks = settings["_skl_callbacks"]


class TextOutputMixin:
    """For a transformer from text to text, whose output may go to a vectoriser or be stacked with other columns.

    A vectoriser takes a frame for one document. So the global ``transform_output`` is ignored, and only a frame ever
    comes out as a frame.
    """

    _keeps_frames = False
    """Whether a frame comes out as one without `set_output`."""

    def set_output(self, *, transform: str | None = None) -> Self:
        """With "pandas" or "polars", a frame comes out as such a frame, with its texts replaced. None changes nothing.

        Other input gives a list of texts.
        """
        if transform not in (None, "default", "pandas", "polars"):
            raise InputError(f"transform must be default, pandas or polars, not {transform!r}")
        if transform is not None:
            self._sklearn_output_config = {"transform": transform}
        return self

    def fit_transform(self, X: Any, y: Any = None) -> Any:
        """Fit on the texts `X`, and transform them. `y` is ignored."""
        X = list(X) if isinstance(X, Iterator) else X
        return self.fit(X, y).transform(X)  # type: ignore[attr-defined]

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[np.object_]:
        """The columns that came in: `input_features`, or else those of the frame that was fitted, or "text"."""
        names = getattr(self, "columns_", ["text"]) if input_features is None else input_features
        return np.asarray(names, dtype=object)

    def _note_columns(self, X: Any) -> None:
        frame = _as_frame(X)
        self.columns_ = ["text"] if frame is None else list(frame.columns)

    def _output(self, X: Any, texts: list[Text]) -> Any:
        """The transformed `texts` of `X`, in the container that the next step needs."""
        wanted = getattr(self, "_sklearn_output_config", {}).get("transform", "default")
        if (frame := _as_frame(X)) is None:
            if wanted == "default" or not hasattr(X, "shape") or not texts:
                return texts
            return _Rows(texts, np.array(texts, dtype=object).reshape(len(texts), -1))
        frame = _with_texts(frame, as_rows(X), texts)
        if wanted == "default":
            return frame.to_native() if self._keeps_frames else _Rows(texts, frame.to_numpy())
        return frame.to_pandas() if wanted == "pandas" else frame.to_polars()


class _Rows(list[Text]):
    """A list of texts for a vectoriser, and a two-dimensional table for a `ColumnTransformer`."""

    ndim = 2

    def __init__(self, texts: list[Text], table: NDArray[Any]) -> None:
        super().__init__(texts)
        self._table, self.shape = table, table.shape

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        return np.array(self._table, dtype=dtype, copy=copy)


def _as_frame(X: Any) -> Any:
    if isinstance(X, list):  # which spares the import
        return None
    import narwhals as nw

    return nw.from_native(X, eager_only=True) if nw.dependencies.is_into_dataframe(X) else None


def _with_texts(frame: Any, before: list[Any], after: list[Text]) -> Any:
    import narwhals as nw

    if not after:
        return frame
    if isinstance(after[0], tuple):
        new = dict(zip(frame.columns, zip(*after, strict=True), strict=True))
    else:
        name = getattr(before[0], "column", None)
        new = {name or next(one for one in frame.columns if frame.get_column(one).to_list() == before): after}
    backend = frame.implementation
    return frame.with_columns(
        *(
            nw.new_series(name, list(map(str, texts)), nw.String, backend=backend)
            for name, texts in new.items()
        )
    )
