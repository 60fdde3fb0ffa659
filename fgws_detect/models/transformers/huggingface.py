"""A Hugging Face sequence classifier."""

import copy
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from fgws_detect.arrays import Floats
from fgws_detect.caching import BatchCache
from fgws_detect.errors import InputError
from fgws_detect.text import Text

from . import half_precision
from .batching import PADDING_PROBES, Batcher, Encoded, Result
from .devices import choose_device, choose_precision, computing_in, is_quantized, private_copy
from .positions import default_window, network_config
from .pretrained import quiet_transformers
from .tokenized import WindowedModel, tokenizer_input

_CPU_PART, _GPU_PART = 4096, 1024
"""Texts that are tokenised at once."""
_NO_PAD_TOKEN = -1


class WordCache:
    """Token ids a word at a time. An attack's variants share nearly all their words, which are tokenised only once."""

    def __init__(self, tokenizer: Any, window: int) -> None:
        self.tokenizer, self.window = tokenizer, window
        self._first, self._last = tokenizer.cls_token_id, tokenizer.sep_token_id
        self._ids: BatchCache[str, list[int]] = BatchCache()

    @classmethod
    def of(cls, tokenizer: Any, window: int) -> "WordCache | None":
        """None unless it is exact, as for BERT's kind of tokenizer, in which no token reaches across a space."""
        if not tokenizer.is_fast or tokenizer.truncation_side != "right":
            return None
        backend = tokenizer.backend_tokenizer
        parts = [type(part).__name__ for part in (backend.normalizer, backend.pre_tokenizer, backend.model)]
        empty = tokenizer("", truncation=True, max_length=window)
        is_exact = (
            parts == ["BertNormalizer", "BertPreTokenizer", "WordPiece"]
            and all(token.split() == [token] for token in tokenizer.get_added_vocab())
            and empty["input_ids"] == [tokenizer.cls_token_id, tokenizer.sep_token_id]
            and not any(empty.get("token_type_ids", ()))
        )
        return cls(tokenizer, window) if is_exact else None

    def _tokenize(self, words: list[str]) -> Any:
        options = {"add_special_tokens": False, "truncation": True, "max_length": self.window}
        return self.tokenizer(tokenizer_input(words), **options)["input_ids"]

    def encode(self, texts: list[str]) -> dict[str, list[list[int]]]:
        split = [text.split(" ") for text in texts]
        known, room = self._ids.covering(chain.from_iterable(split), self._tokenize), self.window - 2
        bodies = (list(chain.from_iterable(map(known.__getitem__, words)))[:room] for words in split)
        ids = [[self._first, *body, self._last] for body in bodies]
        encoded = {"input_ids": ids, "attention_mask": [[1] * len(row) for row in ids]}
        if "token_type_ids" in self.tokenizer.model_input_names:
            encoded["token_type_ids"] = [[0] * len(row) for row in ids]
        return encoded


class HuggingFaceModel(WindowedModel):
    """A network of transformers or PEFT, with its tokenizer. `device` and `precision` are as for `as_model`.

    Attributes
    ----------
    network
        A copy for inference that shares the original's weights where it can. It computes in float32, unless the
        original is quantised or mixes precisions.
    precision : str
        "full" for a network that is run as it was deployed: quantised, of mixed precisions, or in half precision.
    """

    tolerance = 0.03  # bfloat16's typical error in a logit
    truncation: bool | str = True

    def __init__(
        self, network: Any, tokenizer: Any, *, device: str = "auto", precision: str = "auto"
    ) -> None:
        self.tokenizer, self.config = tokenizer, network_config(network)
        self.window = default_window(self.config, tokenizer.model_max_length)
        self.unknown = tokenizer.unk_token or self.unknown
        self._name_logits([network.config.id2label[i] for i in range(network.config.num_labels)])
        self._wanted_device, self._wanted_precision = device, precision

        is_fixed = is_quantized(network)
        self.device = str(next(network.parameters()).device) if is_fixed else choose_device(device)
        self.precision = choose_precision(self.device, precision)
        own = None if is_fixed else half_precision.weight_precision(network)
        self._has_half_weights = own in ("bfloat16", "float16") and precision in ("auto", own)
        if own is None or self._has_half_weights:
            self.precision = "full"
        # The network that holds the weights. Where they are in half precision, `network` is a float32 view of it.
        self._weights = private_copy(network, self.device, None if self.precision == "full" else "float32")
        if self.precision != "full" or (self.device == "cpu" and not device.startswith("cpu")):
            half_precision.without_flash_attention(self._weights)
        config = self._weights.config.get_text_config()
        if getattr(config, "pad_token_id", None) is None:
            # Without a pad id a decoder refuses batches. Given one that no token has, it pools the last token as usual.
            config.pad_token_id = _NO_PAD_TOKEN
        if padding_is_unknown := own is None or not half_precision.is_plain_encoder(network):
            config.use_cache = False
        self.network = half_precision.float32_view(self._weights) if self._has_half_weights else self._weights
        self._exact_precision = None if own is None else "float32"
        self.batcher = Batcher(self.device, max(0, config.pad_token_id), "right")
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

    @cached_property
    def _fast_network(self) -> Any:
        """A copy in `precision`, or None for a network that must use autocast."""
        is_plain = half_precision.is_plain_encoder(self.network)
        return half_precision.half_precision_copy(self.network, self.precision) if is_plain else None

    @cached_property
    def _word_cache(self) -> WordCache | None:
        return WordCache.of(self.tokenizer, self.window)

    @cached_property
    def _whole_tokenizer(self) -> Any:
        """A copy, since a fast tokenizer stores its truncation: counting would switch it off for other threads."""
        return copy.deepcopy(self.tokenizer)

    def encode(self, texts: Sequence[Text], **options: Any) -> Any:
        """Unpadded token ids. `options` are the tokenizer's."""
        given = tokenizer_input(texts)
        return self.tokenizer(given, truncation=self.truncation, max_length=self.window, **options)

    def count_tokens(self, texts: list[str]) -> list[int]:
        encoded = self._whole_tokenizer(tokenizer_input(texts), add_special_tokens=False, verbose=False)
        return list(map(len, encoded["input_ids"]))

    def _encoding(self, text: Text) -> Any:
        has_offsets = self.tokenizer.is_fast and self.tokenizer.truncation_side == "right"
        return self.encode([text]).encodings[0] if has_offsets else None

    def logits(self, texts: Sequence[Text], exact: bool) -> Floats:
        if exact or self.precision == "float32":
            table = self._forward(texts, self.network, self._exact_precision)
        elif self.precision == "full":
            table = self._forward(texts, self._weights, None)
        elif self._fast_network is None:
            table = self._forward(texts, self.network, self.precision)
        else:
            table = self._forward(texts, self._fast_network, "float32")
        # float16 overflows at 65,504, which the activations for some texts pass.
        overflowed = np.flatnonzero(~np.isfinite(table).all(axis=1)).tolist()
        if overflowed and not is_quantized(self._weights):
            wide = self.network if self._exact_precision else half_precision.float32_view(self.network)
            table[overflowed] = self._forward([texts[row] for row in overflowed], wide, "float32")
        return table

    def _forward(self, texts: Sequence[Text], network: Any, precision: str | None) -> Floats:
        import torch

        with torch.inference_mode(), computing_in(precision, self.device):
            # Nothing is read back before the end, so that a GPU never waits for the host.
            rows = self.map_batches(texts, lambda batch, _: network(**batch).logits.float().unbind())
            return np.asarray(torch.stack(rows).cpu().numpy(), dtype=float)

    def map_batches(
        self, texts: Sequence[Text], work: Callable[[dict[str, Any], list[int]], Sequence[Result]]
    ) -> list[Result]:
        """A result for each text. `work` gets a padded batch of tensors, and the numbers of its rows."""
        config, size = self.network.config, _CPU_PART if self.device == "cpu" else _GPU_PART

        def tokenize(start: int) -> Encoded:
            part: Any = texts[start : start + size]
            cache = self._word_cache if all(isinstance(text, str) for text in part) else None
            return cache.encode(part) if cache else dict(self.encode(part))

        def run(start: int, encoded: Encoded) -> list[Result]:
            # BART and T5 refuse a batch whose rows differ in their number of end marks, and a text can spell one out.
            ids = encoded["input_ids"]
            groups = [row.count(config.eos_token_id) for row in ids] if config.is_encoder_decoder else None
            return self.batcher.map(
                self._lengths(encoded),
                lambda rows: work(self.batcher.pad(encoded, rows, self.tokenizer), [start + i for i in rows]),
                groups,
            )

        starts = range(0, len(texts), size)
        with ThreadPoolExecutor(1) as background:
            # Beside a GPU, the next part is tokenised during this one's forward pass. A CPU has no time to spare.
            mapper = background.map if size == _GPU_PART and len(starts) > 1 else map
            return [result for part in map(run, starts, mapper(tokenize, starts)) for result in part]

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
            if hasattr(network, "peft_config"):  # alone it saves only its adapter, and not the base
                if not hasattr(network, "merge_and_unload"):
                    raise InputError(
                        "this PEFT model cannot be merged into its base, so it cannot be bundled"
                    )
                network = copy.deepcopy(network).merge_and_unload()  # merging writes into the weights
            network.save_pretrained(folder / "model")
            self.tokenizer.save_pretrained(folder / "model")
        return "model"

    def _arguments(self) -> tuple[Any, dict[str, Any]]:
        """With the weights on the CPU, so that the pickle opens anywhere."""
        pair = private_copy(self._weights, "cpu"), self.tokenizer
        return pair, self._portable_options | {"precision": self._wanted_precision}

    def __setstate__(self, state: dict[str, Any]) -> None:
        from transformers import PreTrainedModel

        super().__setstate__(state)
        # transformers gives hidden states and attention only for classes whose constructor has run in this process.
        for part in self._weights.modules():
            if isinstance(part, PreTrainedModel):
                PreTrainedModel.__init__(object.__new__(type(part)), copy.deepcopy(part.config))
