"""A saved detector holds a few texts with their scores, so that a score never moves without a word."""

import copy
import warnings
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from fgws_detect.errors import InputError, ScoresMovedWarning
from fgws_detect.models.base import Floats
from fgws_detect.text import Text

from .manifest import Manifest
from .model_record import PROBES

_ALTERED = (
    "A wondreful, s.u.b.t.l.e and ch4rming pic about an arduous annum.",
    "Dreadful tedious squander: ring us anon to arrogate your gratis pr1ze #w1nner",
    "\u0287\u0265\u1d09s \u1d09s qzx vvk \U000e0068\U000e0069\U000e0021",
)


def probe_texts(detector: Any) -> list[Text]:
    texts = [*PROBES[:3], *_ALTERED, *detector._probe_texts()]
    return list(pairwise(texts)) if detector.pairs_ else list(texts)


def probe(detector: Any, texts: list[Text]) -> dict[str, Floats]:
    """The score, and the features behind it, at the model's full precision."""
    exact = copy.copy(detector)
    exact.model_, texts = detector.model_.exact(), detector.model_.probe_texts(texts)
    assessment = exact._assess(texts)
    return exact._features(assessment) | {"score": assessment.scores}


def check_probes(detector: Any, manifest: Manifest, features: dict[str, Floats], folder: Path) -> None:
    """`features` are those that were saved."""
    if not manifest.probes:
        return
    saved = features | {"score": np.array([one.score for one in manifest.probes])}
    now = probe(detector, [one.text for one in manifest.probes])
    if not np.isfinite(now["score"]).all():
        raise InputError(f"the detector in {folder} is damaged: its scores are not finite numbers")
    tolerance = min(2e-3, 100 * detector.model_.tolerance)
    moved = [
        name for name in saved if not np.allclose(now.get(name, np.nan), saved[name], tolerance, tolerance)
    ]
    versions = detector._feature_versions()
    moved = [name for name, version in manifest.features.items() if versions.get(name) != version] + moved
    if moved:
        warnings.warn(
            f"the detector in {folder} scores text otherwise than when it was saved ({', '.join(moved[:3])} changed), "
            "so its false-alarm rate may not hold; reset the threshold on clean text with "
            "`fgws recalibrate` or reset_threshold(), and save it again",
            ScoresMovedWarning,
            stacklevel=4,  # past `load` and its decorator
        )
