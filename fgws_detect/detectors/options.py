"""The parameters that several estimators share. Each is declared and described here, once."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from .conformal import Rate


@dataclass(eq=False, repr=False, kw_only=True)
class DetectorOptions:
    """What every detector takes, and what it has once it is fitted.

    Parameters
    ----------
    model : object, str or path
        Anything that `as_model` takes.
    fpr : float or dict, default 0.05
        The false-alarm rate. A dict such as `{"ham": 0.01}` guards those classes: only rows that the model puts in
        them are flagged. The rates may be changed after `fit`.
    device, precision : str, default "auto"
        As for `as_model`.
    random_state : int, default 0
        The seed of the split and of all that is learned.

    Attributes
    ----------
    model_ : Model
        The adapted classifier.
    classes_ : ndarray
        0 for clean text and 1 for adversarial text.
    pairs_ : bool
        Whether it was fitted on sentence pairs.
    threshold_ : Threshold
        The clean scores from which the threshold for any rate is read.
    """

    model: Any = field(kw_only=False)
    fpr: Rate = 0.05
    device: str = "auto"
    precision: str = "auto"
    random_state: int | None = 0


@dataclass(eq=False, repr=False, kw_only=True)
class WordOptions:
    """What an estimator takes that replaces words by their synonyms.

    Parameters
    ----------
    language : str, default "en"
        A code of `wordfreq`. Only English comes with synonyms.
    synonyms : object or path, optional
        A thesaurus in the place of the language's own: a LibreOffice file, NLTK's WordNet or HowNet.
    neighbors : str, path or dict, optional
        Embedding neighbours as more candidates: an encoder's name, a file of vectors or lists, or a dict of lists.
    allow : list of str, optional
        Your own terms, which are never suspect and never replaced.
    """

    language: str = "en"
    synonyms: Any = None
    neighbors: Any = None
    allow: Sequence[str] = ()
