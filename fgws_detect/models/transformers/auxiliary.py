"""What the transformers beside the victim share: encoders, language models, taggers and translators."""

from collections.abc import Callable, Sequence
from typing import Any, ClassVar, TypeVar

from fgws_detect.errors import InputError
from fgws_detect.text import encodable

from .batching import Batcher
from .batching import Encoded as Encoded
from .devices import choose_device, choose_precision, computing_in, is_available, private_copy
from .positions import NO_WINDOW, token_window
from .pretrained import load_pretrained

Answer = TypeVar("Answer")

_USUAL_WINDOW = 512


class AuxiliaryModel:
    """A pretrained transformer that helps an attack or a detector. A subclass names the `auto_class` that opens it.

    Parameters
    ----------
    name : str
        A Hugging Face name or folder.
    device, precision : str, default="auto"
        As for `as_model`, but "auto" is never float16, whose overflow would not show in a tag or a translation.
    """

    auto_class: ClassVar[str]
    needs_offsets: ClassVar[bool] = False

    def __init__(self, name: str, *, device: str = "auto", precision: str = "auto") -> None:
        self.name = name
        self.device = choose_device(device)
        self.precision = choose_precision(self.device, precision)
        if precision == "auto" and self.precision == "float16":
            self.precision = "float32"
        network, self.tokenizer = load_pretrained(name, self.auto_class, precision=self.precision)
        if self.needs_offsets and not self.tokenizer.is_fast:
            raise InputError(f"{name!r} has no fast tokenizer, so its tokens have no offsets")
        self.tokenizer.padding_side = "right"  # a token's position is then its index
        self.network = network.to(self.device)
        window = token_window(network, self.tokenizer)
        self.window = _USUAL_WINDOW if window == NO_WINDOW else window
        self.batcher = Batcher(self.device)

    def __getstate__(self) -> dict[str, Any]:
        """With the weights on the CPU, so that the pickle opens anywhere."""
        return vars(self) | {"network": private_copy(self.network, "cpu")}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self.device = self.device if is_available(self.device) else choose_device()
        self.network, self.batcher = self.network.to(self.device), Batcher(self.device)

    def _tokenize(self, texts: Sequence[str], **options: Any) -> Any:
        return self.tokenizer(list(map(encodable, texts)), truncation=True, max_length=self.window, **options)

    def _map(
        self, encoded: Encoded, forward: Callable[[dict[str, Any], list[int]], Sequence[Answer]]
    ) -> list[Answer]:
        """An answer for each row of `encoded`. `forward` gets a padded batch and its row numbers."""
        import torch

        inputs = {name: encoded[name] for name in self.tokenizer.model_input_names if name in encoded}
        exact = "float32" if self.precision == "float32" else None
        with torch.inference_mode(), computing_in(exact, self.device):
            batches = self.batcher.run(
                [len(ids) for ids in inputs["input_ids"]],
                lambda rows: forward(self.batcher.pad(inputs, rows, self.tokenizer), rows),
            )
        answers = {row: answer for rows, batch in batches for row, answer in zip(rows, batch, strict=True)}
        return [answers[row] for row in range(len(answers))]
