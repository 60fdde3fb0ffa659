"""An exported transformer classifier in ONNX Runtime, which needs neither torch nor transformers."""

import copy
import json
import logging
import os
import shutil
from collections.abc import Mapping, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np

from fgws_detect.arrays import Floats
from fgws_detect.errors import FGWSError, InputError, require, summarize
from fgws_detect.text import Text

from .batching import PADDING_PROBES, Batcher, Encoded
from .positions import NO_WINDOW, USUAL_WINDOW, default_window, position_limit
from .tokenized import WindowedModel, tokenizer_input

_INPUTS = {"input_ids": "ids", "attention_mask": "attention_mask", "token_type_ids": "type_ids"}
_TORCH_WEIGHTS = ("model*.safetensors", "pytorch_model*.bin")
_CPU, _CUDA = "CPUExecutionProvider", "CUDAExecutionProvider"


class OnnxModel(WindowedModel):
    """`graph` is the path or the content of the `.onnx` file, and `tokenizer_json` the content of `tokenizer.json`.

    `config` has what `config.json` and `tokenizer_config.json` say, where there are such files.
    """

    tolerance = 1e-3

    def __init__(
        self, graph: str | bytes, tokenizer_json: str, config: Mapping[str, Any], device: str
    ) -> None:
        self.graph = graph if isinstance(graph, bytes) else os.path.abspath(graph)
        self.tokenizer_json, self.config, self._wanted_device = tokenizer_json, dict(config), device
        if device.startswith("cuda") and not device.endswith("auto") and self.device == "cpu":
            raise InputError(f"the device {device!r} is not available to ONNX Runtime here; try auto or cpu")
        inputs = {given.name: given for given in self._session.get_inputs()}
        if "input_ids" not in inputs or not inputs.keys() <= _INPUTS.keys():
            raise InputError(
                f"the ONNX model takes {', '.join(inputs)}, and not a tokenizer's {', '.join(_INPUTS)}"
            )
        self._types = {name: np.int32 if "int32" in one.type else np.int64 for name, one in inputs.items()}
        length = inputs["input_ids"].shape[-1]
        self._fixed_length = length if isinstance(length, int) else None
        if (window := default_window(config, config.get("model_max_length"))) == NO_WINDOW:
            # A tokenizer.json keeps whatever truncation was last used, so it counts only where nothing else does.
            last_used = json.loads(tokenizer_json).get("truncation")
            window = last_used["max_length"] if last_used else USUAL_WINDOW
        self.window = min(window, position_limit(config), self._fixed_length or NO_WINDOW)
        self.unknown = config["unk_token"] if isinstance(config.get("unk_token"), str) else self.unknown
        names, width = config.get("id2label", {}), self.logits(["text"], True).shape[1]
        self._name_logits([names.get(str(index), index) for index in range(width)])

    @property
    def device(self) -> str:
        """Where the session runs. A build that lists CUDA may yet fail to load it."""
        first = self._wanted_device.partition(",")[0]
        return first.replace("auto", "cuda") if _CUDA in self._session.get_providers() else "cpu"

    @cached_property
    def _session(self) -> Any:
        runtime = require("onnxruntime", "onnx")
        # Its own fallback would print among our output, and move to the CPU in the middle of a run.
        start = partial(runtime.InferenceSession, self.graph, enable_fallback=False)
        device = self._wanted_device.partition(",")[0]
        if device == "cpu" or _CUDA not in runtime.get_available_providers():
            return start(providers=[_CPU])
        options = {"device_id": int(device.partition(":")[2] or 0), "use_tf32": 0}
        try:
            session, cause = start(providers=[(_CUDA, options), _CPU]), "its libraries did not load"
        except (RuntimeError, ValueError) as error:
            session, cause = start(providers=[_CPU]), summarize(error)
        if _CUDA not in session.get_providers():
            logging.getLogger(__name__).warning("ONNX Runtime has only the CPU, since CUDA failed: %s", cause)
        return session

    @cached_property
    def _whole_tokenizer(self) -> Any:
        tokenizer = require("tokenizers", "onnx").Tokenizer.from_str(self.tokenizer_json)
        tokenizer.no_padding()
        tokenizer.no_truncation()
        return tokenizer

    @cached_property
    def _tokenizer(self) -> Any:
        tokenizer = copy.deepcopy(self._whole_tokenizer)
        tokenizer.enable_truncation(self.window, direction=self.config.get("truncation_side", "right"))
        return tokenizer

    @cached_property
    def _batcher(self) -> Batcher:
        batcher = Batcher(self.device, self.config.get("pad_token_id") or 0)
        batcher.learn_padding(self._encode(PADDING_PROBES), partial(self._forward, batcher), 1e-4)
        return batcher

    def _configure(self, options: Mapping[str, Any]) -> None:
        names = options.get("classes", ())
        if "id2label" not in self.config and len(names) == len(self._labels) > 1 and names != self._labels:
            self.config = {**self.config, "id2label": {str(index): name for index, name in enumerate(names)}}
            self._labels = names
        super()._configure(options)
        vars(self).pop("_tokenizer", None)  # it knows the window

    def _encode(self, texts: Sequence[Text]) -> Encoded:
        encodings = self._tokenizer.encode_batch_fast(tokenizer_input(texts))
        return {name: [getattr(encoding, _INPUTS[name]) for encoding in encodings] for name in self._types}

    def count_tokens(self, texts: list[str]) -> list[int]:
        encodings = self._whole_tokenizer.encode_batch_fast(tokenizer_input(texts), add_special_tokens=False)
        return list(map(len, encodings))

    def _encoding(self, text: Text) -> Any:
        cuts_start = self.config.get("truncation_side") == "left"
        return None if cuts_start else self._tokenizer.encode_batch(tokenizer_input([text]))[0]

    def logits(self, texts: Sequence[Text], exact: bool) -> Floats:
        encoded = self._encode(texts)
        rows = self._batcher.map(self._lengths(encoded), partial(self._forward, self._batcher, encoded))
        return np.array(rows, dtype=float)

    def _forward(self, batcher: Batcher, encoded: Encoded, rows: list[int]) -> Any:
        tables = batcher.arrays(encoded, rows, width=self._fixed_length or 1)
        names = [output.name for output in self._session.get_outputs()]
        (logits,) = self._session.run(
            ["logits" if "logits" in names else names[0]],
            {name: table.astype(self._types[name], copy=False) for name, table in tables.items()},
        )
        if logits.ndim > 2:
            raise InputError("the ONNX model gives a vector for each token; it does not classify whole texts")
        return logits.reshape(len(rows), -1)

    def bundle(self, folder: Path) -> str:
        (target := folder / "model").mkdir()
        (target / "model.onnx").write_bytes(self._content)
        for weights in self._external_weights:
            shutil.copyfile(weights, target / weights.name)
        (target / "tokenizer.json").write_text(self.tokenizer_json, encoding="utf-8")
        (target / "config.json").write_text(json.dumps(self.config), encoding="utf-8")
        return "model"

    def _arguments(self) -> tuple[Any, dict[str, Any]]:
        """With the graph inside, so that the pickle opens anywhere. One with weights in other files keeps its path."""
        graph = self.graph if self._external_weights else self._content
        return (graph, self.tokenizer_json, self.config), self._portable_options

    @property
    def _content(self) -> bytes:
        return self.graph if isinstance(self.graph, bytes) else Path(self.graph).read_bytes()

    @property
    def _external_weights(self) -> list[Path]:
        """Under the names that the exporters of optimum and torch give them."""
        if isinstance(self.graph, bytes):
            return []
        return [file for ending in ("_data", ".data") if (file := Path(self.graph + ending)).is_file()]


def open_onnx(model: Any, device: str) -> OnnxModel:
    """From the path of a graph, from `(session, tokenizer)`, or from the arguments of `OnnxModel`."""
    try:
        if isinstance(model, Path):
            return OnnxModel(str(model), *_files_beside(model), device)
        if len(model) == 3:
            return OnnxModel(model[0], model[1], model[2], device)
        session, tokenizer = model
        names = ("model_max_length", "pad_token_id", "truncation_side", "unk_token")
        config = {name: getattr(tokenizer, name) for name in names if hasattr(tokenizer, name)}
        backend = getattr(tokenizer, "backend_tokenizer", tokenizer)
        # A session can be neither pickled nor saved, and has no public way to tell what it was made from.
        return OnnxModel(session._model_path or session._model_bytes, backend.to_str(), config, device)
    except FGWSError:
        raise
    except Exception as error:  # ONNX Runtime and tokenizers each raise kinds of their own
        name = f" {model}" if isinstance(model, Path) else ""
        raise InputError(f"cannot load the ONNX model{name} ({summarize(error)})") from error


def _files_beside(graph: Path) -> tuple[str, dict[str, Any]]:
    """The tokenizer and the settings, beside the graph or one folder up, as exporters and the hub lay them out."""
    for folder in (graph.parent, graph.parent.parent):
        if (tokenizer := folder / "tokenizer.json").is_file():
            config: dict[str, Any] = {}
            for file in filter(Path.is_file, (folder / "tokenizer_config.json", folder / "config.json")):
                config |= json.loads(file.read_bytes())
            return tokenizer.read_text(encoding="utf-8"), config
    raise InputError(f"there is no tokenizer.json beside {graph}")


def find_graph(path: Path) -> Path | None:
    """The ONNX file that `path` means. A folder that also has torch's weights means those."""
    if path.suffix.lower() == ".onnx":
        return path if path.is_file() else None
    if not path.is_dir() or any(any(path.glob(pattern)) for pattern in _TORCH_WEIGHTS):
        return None
    graphs = sorted([*path.glob("*.onnx"), *path.glob("onnx/*.onnx")])
    graphs = [graph for graph in graphs if graph.name == "model.onnx"][:1] or graphs
    if len(graphs) > 1:
        raise InputError(f"{path} holds several ONNX models; name one, such as {graphs[0]}")
    return graphs[0] if graphs else None
