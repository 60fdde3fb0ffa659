"""The adapters that the pickles of earlier releases name. Each turns into what `as_model` makes of its contents."""

from abc import ABC, abstractmethod
from typing import Any

from fgws_detect.models import as_model

_RENAMED = ("_is_always_exact", "_rows_to_doubt", "_may_be_scores", "_has_seen_sample")


class _OldAdapter(ABC):
    @abstractmethod
    def _adapted(self, state: dict[str, Any], **options: Any) -> Any:
        """Call `as_model` with these `options`, which every kind has, and with those of this kind."""

    def __setstate__(self, state: dict[str, Any]) -> None:
        options = {name: state.get(name) for name in ("threshold", "multi_label", "outputs")}
        options |= dict(state.get("_options", {})) | (vars(state["limits"]) if "limits" in state else {})
        if frame := state.get("frame"):
            options |= {"text_column": frame.text_column, "cells": frame.example}
        model = self._adapted(state, **options)
        model.__setstate__(state | {name[1:]: state[name] for name in _RENAMED if name in state})
        # The unpickler has already handed this object out, so it cannot be replaced.
        self.__class__, self.__dict__ = type(model), model.__getstate__()


class EstimatorModel(_OldAdapter):
    def _adapted(self, state: dict[str, Any], **options: Any) -> Any:
        return as_model(state["estimator"], classes=state.get("_label_names") or None, **options)


class FunctionModel(_OldAdapter):
    def _adapted(self, state: dict[str, Any], **options: Any) -> Any:
        return as_model(state["function"], classes=state["_classes"] or None, **options)


class HuggingFaceModel(_OldAdapter):
    def _adapted(self, state: dict[str, Any], **options: Any) -> Any:
        device, precision = state.get(
            "_wanted", ("auto", "float32" if state["precision"] == "float32" else "auto")
        )
        return _transformer(
            (state["network"], state["tokenizer"]), state, device, precision=precision, **options
        )


class OnnxModel(_OldAdapter):
    def _adapted(self, state: dict[str, Any], **options: Any) -> Any:
        parts = state["graph"], state["tokenizer_json"], state["config"]
        return _transformer(parts, state, state["_wanted_device"], **options)


class ZeroShotModel(_OldAdapter):
    def _adapted(self, state: dict[str, Any], **options: Any) -> Any:
        pair, inner = state["inference"]._arguments()
        options |= inner | {"classes": state["_classes"], "hypothesis_template": state["template"]}
        return as_model(pair, **options, max_length=state["inference"].saved_options().get("max_length"))


def _transformer(parts: Any, state: dict[str, Any], device: str, **options: Any) -> Any:
    """With the window that it had, which was chosen by other rules."""
    device = device if device == "auto" else f"{device},auto"
    model: Any = as_model(parts, device=device, classes=state.get("_class_names"), **options)
    return model if model.window == state["window"] else as_model(model, max_length=state["window"])
