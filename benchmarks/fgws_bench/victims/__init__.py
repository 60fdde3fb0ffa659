"""The models that the benchmark trains for itself. Each is trained once and kept in the cache."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import joblib

from fgws_detect import as_model
from fgws_detect.errors import InputError, require
from fgws_detect.models import Model
from fgws_detect.models.transformers.devices import choose_device
from fgws_detect.models.transformers.encoder import MULTILINGUAL_ENCODER

from ..config import Grid
from ..splits import Part
from ..store import digest
from .tfidf import train_tfidf

DISTILBERT = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
ENCODERS = {"en": "sentence-transformers/all-MiniLM-L6-v2", "zh": "google-bert/bert-base-chinese"}
_EPOCHS = {"word-cnn": 4, "bilstm": 3, "char-cnn": 10}


def is_trained_here(victim: str) -> bool:
    return victim in ("tfidf", *_EPOCHS) or victim.partition(":")[0] == "transformer"


def open_victim(victim: str, train: Part, grid: Grid, folder: Path, *, device: str, precision: str) -> Model:
    """The model called `victim`, which is first trained on `train` if it is one of ours."""
    adapting = {"device": device, "precision": precision, **grid.model_options}
    if not is_trained_here(victim):
        return as_model(victim, **adapting)
    train = train.take([row for row, label in enumerate(train.labels) if label is not None])
    if len(set(map(str, train.labels))) < 2:
        raise InputError(f"training the victim {victim} needs labels of two classes or more; or give --model")
    kind, _, encoder = victim.partition(":")
    if isinstance(train.labels[0], list):
        if kind != "tfidf":
            raise InputError(
                f"of the victims to train, only tfidf takes several labels a text, and not {kind}"
            )
        adapting["classes"] = sorted({label for labels in train.labels for label in labels})
    options = grid.training if kind == "transformer" else {}
    suffix = {"tfidf": ".joblib", "transformer": ""}.get(kind, ".pt")
    path = folder / f"{kind}-{digest(victim, train, grid.language, grid.seed, options)}{suffix}"
    if not path.exists():
        folder.mkdir(parents=True, exist_ok=True)
        partial = path.with_name(f"partial-{path.name}")
        if kind == "tfidf":
            joblib.dump(train_tfidf(*train, grid.language), partial)
        elif kind == "transformer":
            _fine_tune(
                encoder or ENCODERS.get(grid.language, MULTILINGUAL_ENCODER),
                train,
                partial,
                seed=grid.seed,
                device=device,
                **options,
            )
        else:
            _neural().train_network(
                kind,
                *train,
                partial,
                language=grid.language,
                epochs=_EPOCHS[kind],
                seed=grid.seed,
                device=choose_device(device),
            )
        partial.rename(path)
    if kind in _EPOCHS:
        return as_model(_neural().NeuralModel.open(path, choose_device(device)), **grid.model_options)
    return as_model(path, **adapting)


def _neural() -> Any:
    require("torch", "torch")
    from . import neural

    return neural


def _fine_tune(encoder: str, train: Part, out: Path, *, rows: int | None = None, **options: Any) -> None:
    from fgws_attacks.hardening.api import harden
    from fgws_attacks.hardening.options import Training

    try:
        training = replace(Training(method="plain", epochs=2, learning_rate=1e-4), **options)
    except TypeError as error:
        raise InputError(f"training: {error}") from error
    harden(encoder, *train.first(rows or len(train.texts)), out, training)
