"""FGWS as a preprocessing step, with no model."""

from dataclasses import dataclass
from typing import Any, Self

from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from fgws_detect.conventions import SharedParametersMixin, TextInputMixin, TextOutputMixin
from fgws_detect.detectors.fgws import SubstitutesMixin
from fgws_detect.detectors.safe_guesses import is_inoffensive
from fgws_detect.languages import get_language
from fgws_detect.text import apply_edits, as_texts


# Without auto_wrap_output_keys=None, pandas output would hand the next vectoriser a frame: one document.
@dataclass(eq=False, repr=False, kw_only=True)
class FGWSTransformer(  # type: ignore[call-arg]
    SubstitutesMixin,
    SharedParametersMixin,
    TextInputMixin,
    TextOutputMixin,
    TransformerMixin,
    BaseEstimator,
    auto_wrap_output_keys=None,
):
    """Learns word frequencies in `fit`, and replaces each rare word by its most frequent synonym.

    It needs no model. A frame comes out as a frame, and other input as a list.
    It also takes the parameters of `fgws_detect.detectors.options.WordOptions`.

    Parameters
    ----------
    percentile : float, default 80
        A word is rare below this percentile of the vocabulary's frequencies.

    Attributes
    ----------
    delta_ : float
        The log frequency below which a word is rare.
    substitutes_ : Substitutes
        The frequencies and the candidates.
    columns_ : list of str
        The columns of the frame that was fitted, or "text".

    Examples
    --------
    >>> FGWSTransformer().fit(["a good movie"] * 5 + ["a flick"]).transform(["A good flick!"])
    ['A good movie!']
    """

    __module__ = "fgws_detect"
    _keeps_frames = True
    _fitted_attribute = "substitutes_"

    percentile: float = 80

    def fit(self, X: Any, y: Any = None) -> Self:
        """Count the words of `X`, the model's training text. `y` is ignored."""
        self._forget_fit()
        self._note_columns(X)
        substitutes = self._build_substitutes(get_language(self.language), as_texts(X))
        self.delta_, self.substitutes_ = substitutes.delta(self.percentile), substitutes
        return self

    def transform(self, X: Any) -> Any:
        """The texts of `X`, with their rare words replaced."""
        check_is_fitted(self, "substitutes_")
        self._check_unchanged()
        texts, language = as_texts(X), self.substitutes_.language
        rewritten = [
            apply_edits(text, (edit for edit in edits if is_inoffensive(text, edit, language)))
            for text, edits in zip(texts, self.substitutes_.edits(texts, self.delta_), strict=True)
        ]
        return self._output(X, rewritten)
