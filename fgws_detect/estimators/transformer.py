"""FGWS as a preprocessing step, with no model."""

from collections.abc import Sequence
from typing import Any, Self

from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from fgws_detect.conventions import SharedParametersMixin, TextInputMixin, ThesaurusMixin, like_input
from fgws_detect.detectors.substitutes import Substitutes, training_counts
from fgws_detect.languages import get_language
from fgws_detect.text import apply_edits, as_texts


# Without auto_wrap_output_keys=None, pandas output would hand the next vectoriser a frame: one document.
class FGWSTransformer(  # type: ignore[call-arg]
    SharedParametersMixin,
    ThesaurusMixin,
    TextInputMixin,
    TransformerMixin,
    BaseEstimator,
    auto_wrap_output_keys=None,
):
    """Learns word frequencies in `fit`, and replaces each rare word by its most frequent synonym.

    A word is rare below `percentile` of the vocabulary. The other parameters are those of `FGWSDetector`.
    """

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
        check_is_fitted(self)
        return like_input(X, [apply_edits(t, self.substitutes_.edits(t, self.delta_)) for t in as_texts(X)])

    def set_output(self, *, transform: str | None = None) -> Self:
        """Accepted, so that a pipeline can be configured as a whole. The output stays text."""
        return self
