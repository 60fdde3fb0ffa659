"""`harden`: from a model and its training text to a model that is harder to fool."""

import os
from collections.abc import Sequence
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

from fgws_detect.errors import InputError, require
from fgws_detect.text import as_rows, as_texts

from ..calibration.known import KnownAttack
from .options import Refitting, Training
from .scikit_learn.files import estimator_file, is_estimator, open_estimator
from .scikit_learn.refitting import refit
from .scikit_learn.training_set import TrainingSet


def harden(
    model: Any,
    texts: Any,
    labels: Any = None,
    out: str | os.PathLike[str] | None = None,
    options: Training | None = None,
    *,
    guard: Any = Refitting.guard,
    recipes: Sequence[str] = Refitting.recipes,
    rounds: int = Refitting.rounds,
    char_ngrams: bool = Refitting.char_ngrams,
    report: bool = Refitting.report,
    sample_weight: Any = None,
    attacked_rows: int = Refitting.attacked_rows,
    language: str = Refitting.language,
    seed: int = Refitting.seed,
    examples: Sequence[KnownAttack] = (),
    restart: bool = False,
) -> Any:
    """Train a copy of a classifier on its training text and on attacks on that text.

    The parameters from `guard` to `sample_weight` are for a scikit-learn model only, and `options`, `examples` and
    `restart` for a Hugging Face model only.

    Parameters
    ----------
    model : estimator, str or path
        A scikit-learn text pipeline, fitted or not, or its `.joblib` or `.skops` file; or the name or folder of a
        Hugging Face model. It is never changed. To name a threshold or a frame's text column, give what `as_model`
        makes of the pipeline.
    texts : list, array, Series or frame
        The training text, as the model's `fit` takes it.
    labels : array-like, optional
        The true labels. Where one is missing, a fitted model's own prediction counts as right.
    out : path, optional
        A new `.joblib` or `.skops` file to write. A Hugging Face model needs a new folder.
    options : Training, optional
        The method and its settings, from `fgws_attacks.hardening.options`.
    guard : label, None or "auto", default="auto"
        The harmless class of a filter, which is the answer that senders want. With None, all classes are treated
        alike. "auto" takes the class that a model gives to everyday sentences, if the model looks like a filter.
    recipes : list of str, default=("padding", "disguise", "marking")
        The attacks to train on. Texts with words left out are added in any case.
    rounds : int, default=2
        How often the model is attacked and fitted again.
    char_ngrams : bool, default=True
        Also give the model the character n-grams that indicate a class, from one more `CountVectorizer`. Most of the
        gain against new kinds of attack comes from these. With False, the steps stay exactly the model's own.
    report : bool, default=True
        Also measure each family of attacks against a model that was hardened without it. This takes half the time.
    sample_weight : array-like, optional
        The rows' weights in training. An attack has the weight of its original.
    attacked_rows : int, default=1000
        The most texts that a recipe attacks in a round. Long texts count as several.
    language : str, default="en"
        The code of the texts' language.
    seed : int, default=0
        The same input and seed give the same model.
    examples : list of KnownAttack, optional
        For the method "text": attacks made before, in the place of new ones.
    restart : bool, default=False
        Discard the checkpoints of a stopped run, which otherwise goes on.

    Returns
    -------
    estimator or Path
        A fitted scikit-learn model that needs none of this package. Its `hardening_report_` is a plain dict of
        figures. For a Hugging Face model, the folder `out`.

    Warns
    -----
    UserWarning
        If even the mildest hardening costs clean accuracy on held-out rows. Milder settings are tried by themselves.

    Examples
    --------
    >>> from sklearn.feature_extraction.text import TfidfVectorizer
    >>> from sklearn.linear_model import LogisticRegression
    >>> from sklearn.pipeline import make_pipeline
    >>> texts = [f"{news} at {hour}" for hour in range(30) for news in ("See you", "Lunch", "Claim a prize")]
    >>> labels = ["ham", "ham", "spam"] * 30
    >>> model = make_pipeline(TfidfVectorizer(), LogisticRegression()).fit(texts, labels)
    >>> hardened = harden(model, texts, labels, attacked_rows=50, report=False)
    >>> [one.predict(["C.l.a.i.m a p.r.i.z.e"]).item() for one in (model, hardened)]
    ['ham', 'spam']
    """
    given = locals()
    refitting = Refitting(**{field.name: given[field.name] for field in fields(Refitting)})
    if is_estimator(model):
        if options or examples or restart:
            raise InputError("options, examples and restart are for a Hugging Face model")
        with estimator_file(out) as write:
            hardened = refit(TrainingSet(open_estimator(model), texts, labels, sample_weight), refitting)
            write(hardened)
        return hardened
    changed = {name: value for name, value in vars(refitting).items() if value != getattr(Refitting, name)}
    changed |= {} if sample_weight is None else {"sample_weight": sample_weight}
    if unsuitable := [name for name in changed if not hasattr(Training, name)]:
        raise InputError(f"{unsuitable[0]} is for a scikit-learn model")
    if out is None:
        raise InputError("a Hugging Face model needs out, the folder to write")
    for module in ("torch", "transformers", "accelerate"):
        require(module, "torch")
    from .fine_tuning import fine_tune

    training, named = replace(options or Training(), **changed), None if labels is None else as_rows(labels)
    fine_tune(os.fspath(model), as_texts(texts), named, out, training, examples=examples, restart=restart)
    return Path(out)
