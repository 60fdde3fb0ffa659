"""An exported transformer classifier in ONNX Runtime, which needs neither torch nor transformers."""

import json
import logging
import shutil
from collections.abc import Mapping, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np

from fgws_detect.errors import FGWSError, InputError, require, summarize
from fgws_detect.models.base import Floats, Label
from fgws_detect.text import Text, encodable, fields

from .batching import PADDING_PROBES, Batcher, Encoded
from .positions import NO_WINDOW, default_window, position_limit
from .tokenized import TokenizedModel

_INPUTS = {"input_ids": "ids", "attention_mask": "attention_mask", "token_type_ids": "type_ids"}
_TORCH_WEIGHTS = ("model*.safetensors", "pytorch_model*.bin")
_USUAL_WINDOW = 512
_CPU, _CUDA = "CPUExecutionProvider", "CUDAExecutionProvider"


class OnnxModel(TokenizedModel):
    """Text beyond the network's window is cut off.

    Parameters
    ----------
    graph : path or bytes
        The `.onnx` file, or its content.
    tokenizer : str
        The content of `tokenizer.json`.
    config : mapping
        What `config.json` and `tokenizer_config.json` say, where there are such files.
    device : str, default="auto"
        "cpu", "cuda" or "cuda:N"; "auto" is CUDA where ONNX Runtime can load it.
    """

    tolerance = 1e-3
    _cached = (*TokenizedModel._cached, "_session", "_tokenizer", "_whole_tokenizer", "_batcher")

    def __init__(
        self, graph: Path | bytes, tokenizer: str, config: Mapping[str, Any], device: str = "auto"
    ) -> None:
        self.graph, self.tokenizer_json, self.config, self._wanted_device = (
            graph,
            tokenizer,
            dict(config),
            device,
        )
        if device.startswith("cuda") and self.device == "cpu":
            raise InputError(f"the device {device!r} is not available to ONNX Runtime here; try auto or cpu")
        inputs = {given.name: given for given in self._session.get_inputs()}
        if "input_ids" not in inputs or not inputs.keys() <= _INPUTS.keys():
            raise InputError(
                f"the ONNX model takes {', '.join(inputs)}, and not a tokenizer's {', '.join(_INPUTS)}"
            )
        self._types = {
            name: np.int32 if "int32" in given.type else np.int64 for name, given in inputs.items()
        }
        length = inputs["input_ids"].shape[-1]
        self._fixed_length = length if isinstance(length, int) else None
        self.window = min(self._stated_window(), self._token_limit)
        self.unknown = config["unk_token"] if isinstance(config.get("unk_token"), str) else self.unknown
        self._width = self.logits(["text"], True).shape[1]
        self.multi_label = config.get("problem_type") == "multi_label_classification" and self._width > 1

    @classmethod
    def open(cls, graph: Path, device: str = "auto") -> "OnnxModel":
        """From a file that has `tokenizer.json` beside it or one folder up, as exporters and the hub lay them out."""
        folders = [
            folder for folder in (graph.parent, graph.parent.parent) if (folder / "tokenizer.json").is_file()
        ]
        if not folders:
            raise InputError(f"there is no tokenizer.json beside {graph}")
        try:
            files = [folders[0] / name for name in ("tokenizer_config.json", "config.json")]
            config = {
                key: value
                for file in files
                if file.is_file()
                for key, value in json.loads(file.read_bytes()).items()
            }
            return cls(
                graph.absolute(), (folders[0] / "tokenizer.json").read_text(encoding="utf-8"), config, device
            )
        except FGWSError:
            raise
        except Exception as error:  # ONNX Runtime and tokenizers each raise kinds of their own
            raise InputError(f"cannot load the ONNX model {graph} ({summarize(error)})") from error

    @classmethod
    def of_session(cls, session: Any, tokenizer: Any, device: str = "auto") -> "OnnxModel":
        """From an `InferenceSession`, and a tokenizer of `tokenizers` or a fast one of transformers."""
        names = ("model_max_length", "pad_token_id", "truncation_side", "unk_token")
        config = {name: getattr(tokenizer, name) for name in names if hasattr(tokenizer, name)}
        backend = getattr(tokenizer, "backend_tokenizer", tokenizer)
        # A session can be neither pickled nor saved, and has no public way to tell what it was made from.
        graph = Path(session._model_path).absolute() if session._model_path else session._model_bytes
        return cls(graph, backend.to_str(), config, device)

    @property
    def device(self) -> str:
        """Where the session runs. A build that lists CUDA may yet fail to load it."""
        return (
            self._wanted_device.replace("auto", "cuda") if _CUDA in self._session.get_providers() else "cpu"
        )

    @cached_property
    def _session(self) -> Any:
        runtime = require("onnxruntime", "onnx")
        # Its own fallback would print among our output, and move to the CPU in the middle of a run.
        start = partial(runtime.InferenceSession, self.graph, enable_fallback=False)
        if self._wanted_device == "cpu" or _CUDA not in runtime.get_available_providers():
            return start(providers=[_CPU])
        options = {"device_id": int(self._wanted_device.partition(":")[2] or 0), "use_tf32": 0}
        try:
            session, cause = start(providers=[(_CUDA, options), _CPU]), "its libraries did not load"
        except (RuntimeError, ValueError) as error:
            session, cause = start(providers=[_CPU]), summarize(error)
        if _CUDA not in session.get_providers():
            logging.getLogger(__name__).warning("ONNX Runtime has only the CPU, since CUDA failed: %s", cause)
        return session

    @cached_property
    def _whole_tokenizer(self) -> Any:
        return self._new_tokenizer(None)

    @cached_property
    def _tokenizer(self) -> Any:
        return self._new_tokenizer(self.window)

    def _new_tokenizer(self, window: int | None) -> Any:
        tokenizer = require("tokenizers", "onnx").Tokenizer.from_str(self.tokenizer_json)
        tokenizer.no_padding()
        tokenizer.no_truncation()
        if window:
            tokenizer.enable_truncation(window, direction=self.config.get("truncation_side", "right"))
        return tokenizer

    @property
    def _token_limit(self) -> int:
        return min(position_limit(self.config), self._fixed_length or NO_WINDOW)

    def _stated_window(self) -> int:
        if (window := default_window(self.config, self.config.get("model_max_length"))) != NO_WINDOW:
            return window
        # A tokenizer.json keeps whatever truncation was last used, so it speaks only where nothing else does.
        last_used = json.loads(self.tokenizer_json).get("truncation")
        return int(last_used["max_length"] if last_used else _USUAL_WINDOW)

    @cached_property
    def _batcher(self) -> Batcher:
        batcher = Batcher(self.device)
        batcher.pad_id = self.config.get("pad_token_id") or 0
        probes = self._encode(PADDING_PROBES)
        batcher.learn_padding(probes, lambda encoded, rows: self._forward(batcher, encoded, rows), 1e-4)
        return batcher

    @property
    def _labels(self) -> tuple[Label, ...]:
        names = self.config.get("id2label", {})
        return tuple(names.get(str(index), index) for index in range(self._width))

    def _configure(self, options: Mapping[str, Any]) -> None:
        if "id2label" not in self.config and len(names := options.get("classes", ())) == self._width > 1:
            self.config = {**self.config, "id2label": {str(index): name for index, name in enumerate(names)}}
        super()._configure(options)
        vars(self).pop("_tokenizer", None)  # it knows the window
        self._refuse_regression(self.config.get("problem_type"))

    def _encode(self, texts: Sequence[Text]) -> Encoded:
        encodings = self._tokenizer.encode_batch_fast(list(map(_input, texts)))
        return {name: [getattr(encoding, _INPUTS[name]) for encoding in encodings] for name in self._types}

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

    def logits(self, texts: Sequence[Text], exact: bool) -> Floats:
        encoded = self._encode(texts)
        lengths = [len(ids) for ids in encoded["input_ids"]]
        self._refuse_overlong(max(lengths), self.config)
        batches = self._batcher.run(lengths, lambda rows: self._forward(self._batcher, encoded, rows))
        table = np.vstack([logits for _, logits in batches]).astype(float)
        return np.asarray(table[np.argsort([row for rows, _ in batches for row in rows])])

    def count_tokens(self, texts: list[str]) -> list[int]:
        texts = list(map(encodable, texts))
        return list(map(len, self._whole_tokenizer.encode_batch_fast(texts, add_special_tokens=False)))

    def special_tokens(self, is_pair: bool) -> int:
        return int(self._whole_tokenizer.num_special_tokens_to_add(is_pair))

    def _encoding(self, text: Text) -> Any:
        return (
            None
            if self.config.get("truncation_side") == "left"
            else self._tokenizer.encode_batch([_input(text)])[0]
        )

    def bundle(self, folder: Path) -> str:
        (target := folder / "model").mkdir()
        if isinstance(self.graph, bytes):
            (target / "model.onnx").write_bytes(self.graph)
        else:
            shutil.copyfile(self.graph, target / "model.onnx")
            for weights in self._external_weights():
                shutil.copyfile(weights, target / weights.name)
        (target / "tokenizer.json").write_text(self.tokenizer_json, encoding="utf-8")
        (target / "config.json").write_text(json.dumps(self.config), encoding="utf-8")
        return "model"

    def _external_weights(self) -> list[Path]:
        """Under the names that the exporters of optimum and torch give them."""
        beside = (
            [Path(f"{self.graph}{ending}") for ending in ("_data", ".data")]
            if isinstance(self.graph, Path)
            else []
        )
        return [file for file in beside if file.is_file()]

    def __getstate__(self) -> dict[str, Any]:
        """With the graph inside, so that the pickle opens anywhere. One with weights in other files keeps its path."""
        is_whole = isinstance(self.graph, Path) and not self._external_weights()
        return super().__getstate__() | ({"graph": Path(self.graph).read_bytes()} if is_whole else {})  # type: ignore[arg-type]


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


def _input(text: Text) -> Any:
    return encodable(text) if isinstance(text, str) else tuple(map(encodable, fields(text)))
