"""Naming a detector's model, opening it again, and noticing when it is another."""

from pathlib import Path
from typing import Any

import numpy as np

from fgws_detect.errors import InputError
from fgws_detect.models import Model, as_model
from fgws_detect.models.loading import runs_code
from fgws_detect.text import Text

from .manifest import ModelRecord, Probe

PROBES = (
    "A warm, funny and really good film that I would love to see again.",
    "This was a bad, boring waste of time and money.",
    "The company said on Monday that its new team will play a part in the world market.",
    "Please call me back about the order, thank you.",
    "味道很好，服务也不错，就是送得太慢了。",
)
_SATURATED = -15.0


def record_model(model: Model, texts: list[Text], *, bundled: Any) -> ModelRecord:
    answers = model.ask(model.probe_texts(texts), exact=True)
    return ModelRecord(
        source=None if bundled else model.source,
        bundled=bundled,
        classes=list(model.classes),
        options=model.saved_options(),
        probes=[
            Probe(text=text, log_probs=row, scores=scores)
            for text, row, scores in zip(
                texts, answers.log_probs.tolist(), answers.scores.tolist(), strict=True
            )
        ],
    )


def recorded_source(record: ModelRecord, folder: str | Path, *, trust: bool) -> str:
    source = str(Path(folder, record.bundled).absolute()) if record.bundled else record.source
    if source is None:
        raise InputError(
            f"the model of {folder} was given as an object: pass it again with --model or load(model=...)"
        )
    if runs_code(source) and not trust:
        raise InputError(
            f"opening the model of {folder}, {source}, runs code: "
            "allow that with --trust or load(trust=True), or name the model with --model"
        )
    return source


def open_checked(model: Any, record: ModelRecord, **options: Any) -> Model:
    """A threshold means nothing for a model that it was not set on."""
    own = model.saved_options() if isinstance(model, Model) else {}
    own.pop("cells", None)  # the probes were asked with the recorded ones
    given = {name: value for name, value in options.items() if value is not None}
    opened = as_model(model, classes=record.classes, **(record.options | own | given))
    answers = opened.ask(opened.probe_texts([probe.text for probe in record.probes]), exact=True)
    expected = np.array([probe.log_probs for probe in record.probes])

    def agree(now: Any, then: Any) -> bool:
        now, then = np.maximum([now, then], _SATURATED)
        return np.allclose(now, then, atol=min(0.05, 1000 * opened.tolerance))

    if list(opened.classes) != record.classes or answers.log_probs.shape != expected.shape:
        difference = f"its classes are {list(opened.classes)}, not {record.classes}"
    elif not agree(answers.log_probs, expected):
        difference = "its answers on the probe texts differ"
    elif record.probes[0].scores and not agree(answers.scores, [probe.scores for probe in record.probes]):
        difference = "its decision threshold differs"
    else:
        return opened
    raise InputError(
        f"this is not the model that the detector was calibrated on: {difference}; calibrate again"
    )
