"""What the transformers beside the victim share: encoders, language models, taggers and translators."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, ClassVar, TypeVar

from fgws_detect.errors import InputError
from fgws_detect.text import encodable

from .batching import Batcher
from .devices import choose_device, choose_precision, placed
from .pretrained import load_pretrained, token_window

Answer = TypeVar("Answer")
Encoded = Mapping[str, Sequence[list[int]]]


class AuxiliaryModel:
    auto_class: ClassVar[str]
    needs_offsets: ClassVar[bool] = False

    def __init__(self, name: str, *, device: str = "auto", precision: str = "auto") -> None:
        self.name = name
        self.device = choose_device(device)
        self.precision = choose_precision(self.device, precision)
        network, self.tokenizer = load_pretrained(name, self.auto_class)
        if self.needs_offsets and not self.tokenizer.is_fast:
            raise InputError(f"{name!r} has no fast tokenizer, so its tokens have no offsets")
        self.tokenizer.padding_side = "right"  # a token's position is then its index
        self.network = placed(network, self.device, self.precision)
        self.window = token_window(network, self.tokenizer)
        self.batcher = Batcher(self.device)

    def _tokenize(self, texts: Sequence[str], **options: Any) -> Any:
        return self.tokenizer(list(map(encodable, texts)), truncation=True, max_length=self.window, **options)

    def _map(
        self, encoded: Encoded, forward: Callable[[dict[str, Any], list[int]], Sequence[Answer]]
    ) -> list[Answer]:
        """An answer for each row of `encoded`. `forward` gets a padded batch and its row numbers."""
        import torch

        inputs = {name: encoded[name] for name in self.tokenizer.model_input_names if name in encoded}
        with torch.inference_mode():
            batches = self.batcher.run(
                [len(ids) for ids in inputs["input_ids"]],
                lambda rows: forward(self.batcher.pad(inputs, rows, self.tokenizer), rows),
            )
        answers = {row: answer for rows, batch in batches for row, answer in zip(rows, batch, strict=True)}
        return [answers[row] for row in range(len(answers))]
