"""A transformer that works out each answer once, however many attacks, detectors and runs ask for it."""

import copy
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from fgws_detect.arrays import Floats
from fgws_detect.models import Model
from fgws_detect.models.transformers.huggingface import HuggingFaceModel
from fgws_detect.text import Text

from .store import Store, digest


class CachedModel(HuggingFaceModel):
    """`queries` counts as if nothing were cached."""

    def __init__(self, model: HuggingFaceModel, store: Store) -> None:
        vars(self).update(vars(copy.copy(model)))  # with its threshold, its labels and its window
        self.store, self.uses_cache = store, True
        weights = [weight.detach().flatten()[:8].tolist() for weight in self.network.parameters()]
        self._identity = digest(weights, self.window, self.multi_label)

    def _log_probs(self, texts: list[Text], exact: bool) -> Floats:
        precision = (self._exact_precision if exact else None) or self.precision
        keys = [digest(self._identity, precision, text) for text in texts]
        known = self.store.find(keys) if self.uses_cache else {}
        new = {key: text for key, text in zip(keys, texts, strict=True) if key not in known}
        if new:
            known |= zip(new, super()._log_probs(list(new.values()), exact).tolist(), strict=True)
            self.store.put({key: known[key] for key in new})
        return np.array([known[key] for key in keys])


def cached(model: Model, store: Store) -> Model:
    """Other models, and a GPU, answer faster than the store would."""
    return (
        CachedModel(model, store) if isinstance(model, HuggingFaceModel) and model.device == "cpu" else model
    )


@contextmanager
def uncached(model: Model) -> Iterator[None]:
    """For timing: every answer is worked out afresh."""
    if not isinstance(model, CachedModel):
        yield
        return
    model.uses_cache = False
    try:
        yield
    finally:
        model.uses_cache = True
