"""Saving a detector as a folder, and loading it. Detectors import this package, so it knows them only by name.

A folder holds a few probe texts with their scores, so that loading can warn if the detector scores them otherwise.
"""

import copy
import os
import pkgutil
import warnings
from collections.abc import Mapping
from itertools import pairwise
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np

from fgws_detect.arrays import Floats
from fgws_detect.errors import FGWSError, InputError, ScoresMovedWarning, summarize
from fgws_detect.files.stores import fetched
from fgws_detect.garbage_collection import rare_collections
from fgws_detect.text import Text

from .folder import read_state, replacing, write_state
from .manifest import Manifest, ScoredProbe, read_manifest, write_manifest
from .migrations import FORMAT, upgraded_probes
from .model_record import PROBES, open_checked, record_model, recorded_source

_KINDS = {
    "combined": "fgws_detect:AdversarialDetector",
    "fgws": "fgws_detect:FGWSDetector",
    "confidence": "fgws_detect.rivals:ConfidenceDetector",
    "gradmask": "fgws_detect.rivals:GradMaskDetector",
    "rde": "fgws_detect.rivals:RDEDetector",
    "wdr": "fgws_detect.rivals:WDRDetector",
}
_SAVED_APART = ("model", "fpr")
_OF_THE_MACHINE = ("device", "precision")
_ONLY_LEARNED_FROM = ("train", "train_labels", "synonyms", "neighbors", "signals", "language_model")
_ALTERED_PROBES = (
    "A wondreful, s.u.b.t.l.e and ch4rming pic about an arduous annum.",
    "Dreadful tedious squander: ring us anon to arrogate your gratis pr1ze #w1nner",
    "\u0287\u0265\u1d09s \u1d09s qzx vvk \U000e0068\U000e0069\U000e0021",
)


def save(detector: Any, folder: str | os.PathLike[str], *, bundle_model: bool) -> None:
    from importlib.metadata import version

    model = detector.model_
    rates = [(label, rate) for label, rate in detector.false_alarm_rates().items() if rate]
    left_out = (*_SAVED_APART, *_OF_THE_MACHINE, *_ONLY_LEARNED_FROM)
    options = {name: value for name, value in detector.get_params(deep=False).items() if name not in left_out}
    state = detector._thresholds_state() | {"learned": detector._state()}
    singles = [*PROBES[:3], *_ALTERED_PROBES, *detector._probe_texts()]
    texts: list[Text] = list(pairwise(singles)) if detector.pairs_ else singles
    state["probe_features"] = features = _probe(detector, texts)
    scores = features.pop("score").tolist()
    detector._warn_of_rare_terms(stacklevel=3)
    with replacing(folder) as new:
        manifest = Manifest(
            format=FORMAT,
            rare_terms=detector._has_rare_terms,
            kind=detector.kind,
            written_by=f"fgws-detect {version('fgws-detect')}",
            fpr=rates if isinstance(detector.fpr, Mapping) else detector.fpr,
            options={name: _plain(value) for name, value in options.items()},
            model=record_model(detector, bundled=model.bundle(new) if bundle_model else None),
            checksums=write_state(new, state),
            features=detector._feature_versions(),
            probes=list(map(ScoredProbe, texts, scores)),
            report=getattr(detector, "report_", None),
        )
        write_manifest(new, manifest)


@rare_collections()
def load(
    folder: str | os.PathLike[str],
    *,
    model: Any = None,
    trust: bool = False,
    device: str = "auto",
    precision: str = "auto",
    model_options: Mapping[str, Any] | None = None,
) -> Any:
    """Open a saved detector.

    Parameters
    ----------
    folder : path or URL
        What `save` or `fgws calibrate` wrote.
    model : object, str or path, optional
        Takes the place of the recorded model, and is needed if that was an object. It must answer alike.
    trust : bool, default False
        Open a recorded model even if that runs code, as a joblib file or `module:callable` does.
    device, precision : str, default "auto"
        As for `as_model`.
    model_options : dict, optional
        More arguments of `as_model`, such as `batch_size`, `concurrency` and `rate_limit`.

    Returns
    -------
    Detector
        Fitted.

    Warns
    -----
    ScoresMovedWarning
        If it scores its probe texts otherwise than when it was saved.

    Examples
    --------
    >>> import tempfile
    >>> from fgws_detect import FGWSDetector, load
    >>> def praise(texts):
    ...     return [0.1 if "bad" in text else 0.9 for text in texts]
    >>> detector = FGWSDetector(praise).fit([f"Part {number} is good" for number in range(20)])
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     detector.save(folder)
    ...     load(folder, model=praise).fpr
    0.05
    """
    path = Path(fetched(folder))
    manifest = read_manifest(path)
    if manifest.kind not in _KINDS:
        raise InputError(f"the detector in {path} is of the unknown kind {manifest.kind!r}")
    record = manifest.model
    source = recorded_source(record, path, trust=trust) if model is None else model
    try:
        state = read_state(path, manifest.checksums)
        opened = open_checked(
            source, record, device=device, precision=precision, trust=trust, **(model_options or {})
        )
        kind = pkgutil.resolve_name(_KINDS[manifest.kind])
        detector: Any = kind(
            opened, fpr=manifest.rate, device=device, precision=precision, **manifest.options
        )
        detector.model_, detector.classes_ = opened, np.array([0, 1])
        detector.pairs_ = not isinstance(record.probes[0].text, str)
        detector._has_rare_terms = manifest.rare_terms
        detector._open(state, manifest.format)
        detector.threshold_.check(manifest.rate)
        if manifest.probes:
            _check_probes(detector, manifest, upgraded_probes(state.get("probe_features", {})), path)
    except FGWSError:
        raise
    except (LookupError, TypeError, ValueError, AttributeError, EOFError, BadZipFile) as error:
        raise InputError(f"cannot open the detector in {path} ({summarize(error)})") from error
    if manifest.report is not None:
        detector.report_ = manifest.report
    detector._bundled = record.bundled is not None
    return detector


def _probe(detector: Any, texts: list[Text]) -> dict[str, Floats]:
    """The score, and the features behind it, at the model's full precision."""
    exact = copy.copy(detector)
    exact.model_, texts = detector.model_.exact(), detector.model_.probe_texts(texts)
    assessment = exact._assess(texts)
    return exact._features(assessment) | {"score": assessment.scores}


def _check_probes(detector: Any, manifest: Manifest, features: dict[str, Floats], folder: Path) -> None:
    """`features` are those that were saved."""
    saved = features | {"score": np.array([one.score for one in manifest.probes])}
    now = _probe(detector, [one.text for one in manifest.probes])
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


def _plain(option: Any) -> Any:
    if isinstance(option, set | frozenset):
        return sorted(option)
    if isinstance(option, os.PathLike):
        return os.fspath(option)
    return option.tolist() if hasattr(option, "tolist") else option
