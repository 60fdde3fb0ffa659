"""What a launcher must know of a detector without opening its model."""

from pathlib import Path
from typing import Any

from fgws_detect.detector_source import DetectorSource
from fgws_detect.files import stores


def saved_manifest(source: DetectorSource) -> Any:
    """From an object store, only that one file is fetched."""
    from fgws_detect.saved.folder import MANIFEST
    from fgws_detect.saved.manifest import read_manifest

    return read_manifest(Path(stores.fetched(stores.join(source.detector, MANIFEST), source.store_of)).parent)


def is_multi_label(source: DetectorSource) -> bool:
    """Whether predictions are lists."""
    if isinstance(source.detector, str):
        return bool(saved_manifest(source).model.options.get("multi_label"))
    detector = getattr(source.detector, "detector_", getattr(source.detector, "detector", source.detector))
    return bool(detector.model_.multi_label)
