"""The normaliser as a scikit-learn transformer."""

import operator
import re
from collections.abc import Collection, Mapping, Sequence
from typing import Any, Self

from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags

from fgws_detect.conventions import TextOutputMixin
from fgws_detect.errors import InputError
from fgws_detect.fitted import FittedMixin
from fgws_detect.languages import get_language
from fgws_detect.text import Text, apply_edits, as_texts, fields
from fgws_detect.text.batch import Batch
from fgws_detect.text.corrections import Correction, Normalization

from . import by_language

_WORD = re.compile(r"\w+")


class _Normalizer(FittedMixin, TextOutputMixin, TransformerMixin, BaseEstimator, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """What the two transformers share. They differ only in the steps that they run."""

    language: str
    allow: Collection[str]
    vocabulary: Mapping[str, int] | None
    sensitive: Collection[str] | None = None

    _fitted_attribute = "vocabulary_"
    _live_parameters = ("steps", "allow", "vocabulary", "sensitive")

    def _steps(self) -> Sequence[str]:
        raise NotImplementedError

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn the words that three or more distinct texts of yours have, unless `vocabulary` was given.

        Parameters
        ----------
        X : list, array, Series or frame of texts
        y : ignored

        Returns
        -------
        self
        """
        self._check()
        self._forget_fit()
        self._note_columns(X)
        # A message counts once, however often and with whatever letter case and punctuation it was sent.
        sides = {tuple(_WORD.findall(side.casefold())): side for text in as_texts(X) for side in fields(text)}
        given = self.vocabulary
        self.vocabulary_ = (
            by_language.learn_vocabulary(get_language(self.language), sides.values())
            if given is None
            else dict(given)
        )
        return self

    def transform(self, X: Any) -> list[Text]:
        """Normalise texts.

        Parameters
        ----------
        X : list, array, Series or frame of texts

        Returns
        -------
        list of str, or of pairs of str
        """
        return self._output(X, [result.normalized for result in self.explain(X)])

    def explain(self, X: Any, *, eager: bool = False) -> list[Normalization]:
        """Normalise texts, and say what changed.

        Parameters
        ----------
        X : list, array, Series or frame of texts
        eager : bool, default False
            Also correct the slips that look honest, such as text-speak or one typo in a long letter.
            That suits texts that are suspect already. If `sensitive` is given, a lone slip must be of its words.

        Returns
        -------
        list of Normalization
            For each text, its normal form and the corrections that lead there, each with the step that made it.
        """
        texts = as_texts(X)
        results = [Normalization(text, text, ()) for text in texts]
        for row, found in self._correct(texts, None, eager).items():
            results[row] = Normalization(texts[row], apply_edits(texts[row], [c.edit for c in found]), found)
        return results

    def corrections(self, batch: Batch, *, eager: bool = False) -> dict[int, tuple[Correction, ...]]:
        """The corrections of `explain`, for texts that are cut into words already.

        Parameters
        ----------
        batch : Batch
            As the language's `batch` makes it.
        eager : bool, default False
            As for `explain`.

        Returns
        -------
        dict of int to tuple of Correction
            By row, for the rows that have any.
        """
        return self._correct(batch.texts, batch, eager)

    def _correct(
        self, texts: list[Any], batch: Batch | None, eager: bool
    ) -> dict[int, tuple[Correction, ...]]:
        self._check_unchanged()
        correct = self._corrector(eager)
        if all(isinstance(text, str) for text in texts):
            return {row: tuple(found) for row, found in sorted(correct(texts, batch).items()) if found}
        # Each side of a pair is a text of its own.
        places = [(row, field) for row, text in enumerate(texts) for field in range(len(fields(text)))]
        by_row: dict[int, tuple[Correction, ...]] = {}
        for side, found in self._correct(
            [side for text in texts for side in fields(text)], None, eager
        ).items():
            row, field = places[side]
            by_row[row] = (*by_row.get(row, ()), *(correction._replace(field=field) for correction in found))
        return by_row

    def _check(self) -> None:
        known = by_language.steps_of(get_language(self.language))
        if isinstance(self._steps(), str) or not set(self._steps()) <= set(known):
            raise InputError(f"steps must be a list of these: {', '.join(known)}; got {self._steps()!r}")
        for name, words in (
            ("allow", self.allow),
            ("sensitive", () if self.sensitive is None else self.sensitive),
        ):
            is_list = isinstance(words, Collection) and not isinstance(words, str)
            if not is_list or not all(isinstance(word, str) for word in words):
                raise InputError(f"{name} must be a list of words, not {words!r:.80}")
        if self.vocabulary is not None and not (
            isinstance(self.vocabulary, Mapping)
            and all(isinstance(k, str) and isinstance(n, int) and n > 0 for k, n in self.vocabulary.items())
        ):
            raise InputError("vocabulary must map words to positive counts, as a fitted vocabulary_ does")

    def _corrector(self, eager: bool) -> by_language.Corrector:
        """Built once for each setting of the parameters, since callers such as Beam come with a row at a time."""
        vocabulary = getattr(self, "vocabulary_", None) if self.vocabulary is None else self.vocabulary
        setting = (self.language, self._steps(), self.allow, vocabulary, self.sensitive)
        built_for, correctors = self.__dict__.get("_built", ((), {}))
        if not built_for or not all(map(operator.is_, built_for, setting)):
            self._check()
            correctors = {}
            self.__dict__["_built"] = (setting, correctors)
        eager |= list(self._steps()) == ["spelling"]  # whoever asks for that alone wants every typo mended
        if eager not in correctors:
            language = get_language(self.language)
            correctors[eager] = by_language.corrector(
                language, self._steps(), self.allow, vocabulary or {}, self.sensitive, eager
            )
        return correctors[eager]

    def _pickled(self, *, with_texts: bool) -> dict[str, Any]:
        state = super()._pickled(with_texts=with_texts)
        return {name: value for name, value in state.items() if name != "_built"}

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.requires_fit = False
        tags.input_tags.string = True
        tags.input_tags.one_d_array = True
        tags.input_tags.two_d_array = False
        tags.transformer_tags.preserves_dtype = []
        return tags


class TextNormalizer(_Normalizer, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """Undo disguised and misspelt words, and leave honest text alone. It works unfitted.

    Parameters
    ----------
    language : str, default "en"
        The code of the texts' language.
    steps : list of str, optional
        The names of the steps to run; all of the language's by default. docs/normalising.md lists them.
    allow : list of str, optional
        Words to leave as they are.
    vocabulary : dict, optional
        The `vocabulary_` of a fitted normaliser, to use in place of fitting.
    sensitive : list of str, optional
        The words worth hiding from your model, which are restored on less evidence. A detector's normaliser has
        its model's. By default they are words that offend, words of feeling and those that filters often look for.

    Attributes
    ----------
    vocabulary_ : dict of str to int
        What `fit` learned of your text, as plain counts.

    Examples
    --------
    >>> TextNormalizer().transform(["a w0nderful, s.u.b.t.l.e flim"])
    ['a wonderful, subtle film']
    """

    __module__ = "fgws_detect"

    def __init__(
        self,
        language: str = "en",
        *,
        steps: Sequence[str] | None = None,
        allow: Collection[str] = (),
        vocabulary: Mapping[str, int] | None = None,
        sensitive: Collection[str] | None = None,
    ) -> None:
        self.language = language
        self.steps = steps
        self.allow = allow
        self.vocabulary = vocabulary
        self.sensitive = sensitive

    def _steps(self) -> Sequence[str]:
        return by_language.steps_of(get_language(self.language)) if self.steps is None else self.steps


class SpellingCorrector(_Normalizer, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """Correct English spelling by frequency and context: `TextNormalizer`'s "spelling" step alone.

    Names, codes, addresses and other languages stay.

    Parameters
    ----------
    allow : list of str, optional
        Words to leave as they are.
    vocabulary : dict, optional
        The `vocabulary_` of a fitted corrector, to use in place of fitting.

    Attributes
    ----------
    vocabulary_ : dict of str to int
        In how many of the fitted texts each word and pair of words occurs.

    Examples
    --------
    >>> SpellingCorrector().transform(["a cup of hot watre"])
    ['a cup of hot water']
    """

    __module__ = "fgws_detect"
    language = "en"

    def __init__(self, *, allow: Collection[str] = (), vocabulary: Mapping[str, int] | None = None) -> None:
        self.allow = allow
        self.vocabulary = vocabulary

    def _steps(self) -> Sequence[str]:
        return ("spelling",)
