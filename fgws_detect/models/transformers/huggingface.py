"""A Hugging Face sequence classifier."""

import copy
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from fgws_detect.errors import InputError
from fgws_detect.models.base import Floats, Label
from fgws_detect.text import Text, encodable, fields

from .batching import PADDING_PROBES, Batcher, Encoded
from .devices import choose_device, choose_precision, computing_in, is_available, is_quantized, private_copy
from .half_precision import (
    float32_view,
    half_precision_copy,
    is_plain_encoder,
    weight_precision,
    without_flash_attention,
)
from .positions import network_config, token_limit, token_window
from .pretrained import quiet_transformers
from .tokenized import TokenizedModel, by_kind
from .word_cache import WordCache

Result = TypeVar("Result")

_CPU_PART, _GPU_PART = 4096, 1024
"""Texts that are tokenised at once."""
_NO_PAD_TOKEN = -1


class HuggingFaceModel(TokenizedModel):
    """Text beyond the network's window is cut off, as a `pipeline(truncation=True)` would cut it.

    Parameters
    ----------
    network : transformers.PreTrainedModel or peft.PeftModel
    tokenizer : transformers.PreTrainedTokenizerBase
    device, precision : str, default="auto"
        As for `as_model`.

    Attributes
    ----------
    network
        A copy for inference that shares the original's weights where it can. It computes in float32, unless the
        original is quantised or mixes precisions.
    precision : str
        "full" for a network that is run as it was deployed: quantised, of mixed precisions, or in half precision.
    window : int
        The most tokens that it reads.
    """

    tolerance = 0.03  # bfloat16's typical error in a logit
    truncation: bool | str = True
    _wanted: tuple[str, str] | None = None
    _half: Any = None
    """A network that was deployed in half precision. It gives the answers, and `network` is a float32 view of it."""
    _cached = (*TokenizedModel._cached, "_fast_network", "_word_cache", "_whole_tokenizer", "_config")

    def __init__(
        self, network: Any, tokenizer: Any, *, device: str = "auto", precision: str = "auto"
    ) -> None:
        self.tokenizer = tokenizer
        self.window = token_window(network, tokenizer)
        self.unknown = tokenizer.unk_token or self.unknown
        config = network.config
        self.multi_label = config.problem_type == "multi_label_classification" and config.num_labels > 1
        self._wanted = device, precision
        self._place(network, device, precision)

    def _place(self, network: Any, device: str, precision: str) -> None:
        self.device = (
            str(next(network.parameters()).device) if is_quantized(network) else choose_device(device)
        )
        self.precision = choose_precision(self.device, precision)
        own = None if is_quantized(network) else weight_precision(network)
        is_half = own in ("bfloat16", "float16") and precision in ("auto", own)
        if own is None or is_half:
            self.precision, network = "full", private_copy(network, self.device)
        else:
            network = without_flash_attention(private_copy(network, self.device, "float32"))
        config = network.config.get_text_config()
        if getattr(config, "pad_token_id", None) is None:
            # A decoder then refuses every batch. With an id that no token has, it pools the last one, as it does alone.
            config.pad_token_id = _NO_PAD_TOKEN
        if padding_is_unknown := own is None or not is_plain_encoder(network):
            config.use_cache = False
        self._half, self.network = (network, float32_view(network)) if is_half else (None, network)
        self.batcher = Batcher(self.device)
        self.batcher.pad_id, self.batcher.side = max(0, config.pad_token_id), "right"
        if padding_is_unknown:
            self._learn_padding()

    def _learn_padding(self) -> None:
        import torch

        def logits(encoded: Encoded, rows: list[int]) -> Any:
            output = self.network(**self.batcher.pad(encoded, rows, self.tokenizer))
            if getattr(output, "logits", torch.empty(0)).ndim != 2:
                raise InputError(f"a {type(self.network).__name__} does not classify whole texts")
            return output.logits.float().cpu().numpy()

        is_half = self._exact_precision is None and any(
            weight.dtype in (torch.bfloat16, torch.float16) for weight in self.network.parameters()
        )
        with torch.inference_mode(), computing_in(self._exact_precision, self.device):
            self.batcher.learn_padding(dict(self.encode(PADDING_PROBES)), logits, 0.02 if is_half else 1e-4)

    @property
    def _exact_precision(self) -> str | None:
        return None if self.precision == "full" and self._half is None else "float32"

    @property
    def _weights(self) -> Any:
        """The network that holds the weights under their own names."""
        return self.network if self._half is None else self._half

    @cached_property
    def _config(self) -> dict[str, Any]:
        return network_config(self.network)

    @property
    def _token_limit(self) -> int:
        return token_limit(self.network)

    @property
    def _has_exact_twin(self) -> bool:
        return self._half is not None or self.is_approximate

    @cached_property
    def _fast_network(self) -> Any:
        """`network` itself where it has no faster copy."""
        has_copy = self.is_approximate and is_plain_encoder(self.network)
        return half_precision_copy(self.network, self.precision) if has_copy else self.network

    @cached_property
    def _word_cache(self) -> WordCache | None:
        return WordCache.of(self.tokenizer, self.window)

    @cached_property
    def _whole_tokenizer(self) -> Any:
        """A fast tokenizer keeps the truncation of its last call, which another thread's call must not switch off."""
        return copy.deepcopy(self.tokenizer)

    @property
    def _labels(self) -> tuple[Label, ...]:
        config = self.network.config
        return tuple(config.id2label[i] for i in range(config.num_labels))

    def _configure(self, options: Mapping[str, Any]) -> None:
        super()._configure(options)
        self._refuse_regression(self.network.config.problem_type)

    def encode(self, texts: Sequence[Text], **options: Any) -> Any:
        """Unpadded token ids of texts that are all single or all pairs. `options` are the tokenizer's."""
        sides = [list(map(encodable, side)) for side in zip(*map(fields, texts), strict=True)]
        return self.tokenizer(*sides, truncation=self.truncation, max_length=self.window, **options)

    def map_batches(
        self, texts: Sequence[Text], work: Callable[[dict[str, Any], list[int]], Sequence[Result]]
    ) -> list[Result]:
        """A result for each text. `work` gets a padded batch of tensors, and the numbers of its rows."""
        results = {
            row: result
            for rows, batch in self._batches(texts, work)
            for row, result in zip(rows, batch, strict=True)
        }
        return [results[row] for row in range(len(texts))]

    def logits(self, texts: Sequence[Text], exact: bool) -> Floats:
        if exact or self.precision == "float32":
            table = self._forward(texts, self.network, self._exact_precision)
        elif self.precision == "full":
            table = self._forward(texts, self._weights, None)
        else:
            fast = self._fast_network
            table = self._forward(texts, fast, self.precision if fast is self.network else "float32")
        # float16 overflows at 65,504, which the activations for some texts pass.
        overflowed = np.flatnonzero(~np.isfinite(table).all(axis=1)).tolist()
        if overflowed and not is_quantized(self._weights):
            wide = self.network if self._exact_precision else float32_view(self.network)
            table[overflowed] = self._forward([texts[row] for row in overflowed], wide, "float32")
        return table

    def _forward(self, texts: Sequence[Text], network: Any, precision: str | None) -> Floats:
        import torch

        with torch.inference_mode(), computing_in(precision, self.device):
            # Nothing is read back before the end, so that a GPU never waits for the host.
            batches = list(self._batches(texts, lambda batch, _: network(**batch).logits))
            table = torch.cat([logits for _, logits in batches]).float().cpu().numpy()
        return np.asarray(table[np.argsort([row for rows, _ in batches for row in rows])], dtype=float)

    def _batches(
        self, texts: Sequence[Text], work: Callable[[dict[str, Any], list[int]], Result]
    ) -> Iterator[tuple[list[int], Result]]:
        size = _CPU_PART if self.batcher.device == "cpu" else _GPU_PART
        parts = [rows[start : start + size] for rows in by_kind(texts) for start in range(0, len(rows), size)]
        with ThreadPoolExecutor(1) as background:
            # Beside a GPU, the next part is tokenised during this one's forward pass. A CPU has no time to spare.
            mapper = background.map if size == _GPU_PART and len(parts) > 1 else map
            for part, encoded in zip(
                parts, mapper(lambda rows: self._ids([texts[i] for i in rows]), parts), strict=True
            ):
                yield from self._run(part, encoded, work)

    def _ids(self, texts: list[Any]) -> Encoded:
        cache = self._word_cache if isinstance(texts[0], str) else None
        return cache.encode(texts) if cache else dict(self.encode(texts))

    def _run(
        self, part: list[int], encoded: Encoded, work: Callable[[dict[str, Any], list[int]], Result]
    ) -> list[tuple[list[int], Result]]:
        lengths, config = [len(ids) for ids in encoded["input_ids"]], self.network.config
        self._refuse_overlong(max(lengths), self._config)
        # BART and T5 refuse a batch whose rows differ in their number of end marks, and a text can spell one out.
        groups = (
            [ids.count(config.eos_token_id) for ids in encoded["input_ids"]]
            if config.is_encoder_decoder
            else None
        )

        def forward(rows: list[int]) -> Result:
            return work(self.batcher.pad(encoded, rows, self.tokenizer), [part[row] for row in rows])

        return [
            ([part[row] for row in rows], result)
            for rows, result in self.batcher.run(lengths, forward, groups)
        ]

    def count_tokens(self, texts: list[str]) -> list[int]:
        encoded = self._whole_tokenizer(list(map(encodable, texts)), add_special_tokens=False, verbose=False)
        return list(map(len, encoded["input_ids"]))

    def special_tokens(self, is_pair: bool) -> int:
        return int(self.tokenizer.num_special_tokens_to_add(is_pair))

    def _encoding(self, text: Text) -> Any:
        has_offsets = self.tokenizer.is_fast and self.tokenizer.truncation_side == "right"
        return self.encode([text]).encodings[0] if has_offsets else None

    def bundle(self, folder: Path) -> str:
        if self._exact_precision is None and not getattr(self.network.config, "quantization_config", None):
            raise InputError(
                "this network was quantised, cast or placed by hand, and would not open as it is now: "
                "save the detector without the model, and pass the model to load"
            )
        network = private_copy(self._weights)
        if (config := network.config.get_text_config()).pad_token_id == _NO_PAD_TOKEN:
            config.pad_token_id = None
        with quiet_transformers():
            _merged(network).save_pretrained(folder / "model")
            self.tokenizer.save_pretrained(folder / "model")
        return "model"

    def __getstate__(self) -> dict[str, Any]:
        """With the weights on the CPU, so that the pickle opens anywhere."""
        return super().__getstate__() | {"network": private_copy(self._weights, "cpu"), "_half": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        device, precision = self._wanted or ("auto", "float32" if self.precision == "float32" else "auto")
        if not is_available(self.device):
            without_flash_attention(self.network)
        _register(self.network)
        self._place(self.network, device if device == "auto" or is_available(device) else "auto", precision)


def _register(network: Any) -> None:
    """transformers gives hidden states and attention only for classes whose constructor has run in this process."""
    from transformers import PreTrainedModel

    for part in network.modules():
        if isinstance(part, PreTrainedModel):
            PreTrainedModel.__init__(object.__new__(type(part)), copy.deepcopy(part.config))


def _merged(network: Any) -> Any:
    """A PEFT model saves only its adapter, which is of no use without the base."""
    if not hasattr(network, "peft_config"):
        return network
    if not hasattr(network, "merge_and_unload"):
        raise InputError("this PEFT model cannot be merged into its base, so it cannot be bundled")
    return copy.deepcopy(network).merge_and_unload()  # merging writes into the weights
