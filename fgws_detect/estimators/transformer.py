"""FGWS as a preprocessing step, with no model."""

from collections.abc import Sequence
from typing import Any, Self

from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from fgws_detect.conventions import SharedParametersMixin, TextInputMixin, TextOutputMixin
from fgws_detect.detectors.substitutes import Substitutes, training_counts
from fgws_detect.languages import get_language
from fgws_detect.text import apply_edits, as_texts


# Without auto_wrap_output_keys=None, pandas output would hand the next vectoriser a frame: one document.
class FGWSTransformer(  # type: ignore[call-arg]
    SharedParametersMixin,
    TextInputMixin,
    TextOutputMixin,
    TransformerMixin,
    BaseEstimator,
    auto_wrap_output_keys=None,
):
    """Learns word frequencies in `fit`, and replaces each rare word by its most frequent synonym.

    It needs no model. A frame comes out as a frame, and other input as a list.

    Parameters
    ----------
    percentile : float, default 80
        A word is rare below this percentile of the vocabulary's frequencies.
    language : str, default "en"
        The code of the texts' language.
    synonyms : object or path, optional
        A thesaurus in the place of the language's own, as for `FGWSDetector`.
    neighbors : str, path or dict, optional
        Embedding neighbours as more candidates, as for `FGWSDetector`.
    allow : list of str, optional
        Words to leave as they are.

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
    kind = "fgws"
    _keeps_frames = True
    _fitted_attribute = "substitutes_"
    _learned_attributes = ("substitutes_", "delta_")

    def __init__(
        self,
        *,
        percentile: float = 80,
        language: str = "en",
        synonyms: Any = None,
        neighbors: Any = None,
        allow: Sequence[str] = (),
    ) -> None:
        self.percentile = percentile
        self.language = language
        self.synonyms = synonyms
        self.neighbors = neighbors
        self.allow = allow

    def fit(self, X: Any, y: Any = None) -> Self:
        """Count the words of the model's training text.

        Parameters
        ----------
        X : list, array, Series or frame of texts
        y : ignored

        Returns
        -------
        self
        """
        self._forget_fit()
        self._note_columns(X)
        language = get_language(self.language)
        counts = training_counts(as_texts(X), language)
        substitutes = Substitutes.build(
            language, counts, synonyms=self.synonyms, neighbors=self.neighbors, allow=self.allow
        )
        substitutes.require_candidates()
        self.delta_ = substitutes.delta(self.percentile)
        self.substitutes_ = substitutes
        return self

    def transform(self, X: Any) -> Any:
        """Replace the rare words.

        Parameters
        ----------
        X : list, array, Series or frame of texts

        Returns
        -------
        list of texts, or a frame
        """
        check_is_fitted(self, "substitutes_")
        self._check_unchanged()
        return self._output(
            X, [apply_edits(t, self.substitutes_.safe_edits(t, self.delta_)) for t in as_texts(X)]
        )

    def _state(self) -> dict[str, Any]:
        return {"substitutes": self.substitutes_.state(), "delta": self.delta_}

    def _restore(self, state: dict[str, Any]) -> None:
        self.substitutes_, self.delta_ = Substitutes.from_state(state["substitutes"]), state["delta"]

    def _keeps_terms(self) -> bool:
        return True
