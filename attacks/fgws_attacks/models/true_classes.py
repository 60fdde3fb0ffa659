"""The true class of each text, for attacks and training that take a model with one class a text."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from fgws_detect.arrays import Indices
from fgws_detect.errors import InputError
from fgws_detect.models import Model
from fgws_detect.models.labels import outcomes_of
from fgws_detect.text import Text


def classes_of(model: Model, texts: Sequence[Text], labels: Sequence[Any]) -> Indices:
    """The position of each text's class. A row whose label is missing gets the model's own decision."""
    if model.multi_label:
        raise InputError(
            "this needs a model that chooses one class a text, and this one gives several labels"
        )
    return np.asarray(outcomes_of(model, texts, labels).argmax(axis=1))
