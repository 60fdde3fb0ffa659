"""What the transformers beside the victim share: encoders, language models, taggers and translators."""

from collections.abc import Callable, Sequence
from typing import Any, ClassVar

from fgws_detect.errors import InputError
from fgws_detect.text import encodable

from .batching import Batcher, Encoded, Result
from .devices import choose_device, choose_precision, computing_in, private_copy
from .positions import NO_WINDOW, USUAL_WINDOW, token_window
from .pretrained import load_pretrained


class AuxiliaryModel:
    """A pretrained transformer that helps an attack or a detector. A subclass names the `auto_class` that opens it.

    `name` is a Hugging Face name or folder. `device` and `precision` are as for `as_model`, but "auto" is never
    float16, whose overflow would not show in a tag or a translation.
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
        self.window = USUAL_WINDOW if window == NO_WINDOW else window
        self.batcher = Batcher(self.device)

    def __getstate__(self) -> dict[str, Any]:
        """With the weights on the CPU, so that the pickle opens anywhere."""
        return vars(self) | {"network": private_copy(self.network, "cpu")}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self.device = choose_device(f"{self.device},auto")
        self.network, self.batcher = self.network.to(self.device), Batcher(self.device)

    def _tokenize(self, texts: Sequence[str], **options: Any) -> Any:
        return self.tokenizer(list(map(encodable, texts)), truncation=True, max_length=self.window, **options)

    def _map(
        self, encoded: Encoded, forward: Callable[[dict[str, Any], list[int]], Sequence[Result]]
    ) -> list[Result]:
        """A result for each row of `encoded`. `forward` gets a padded batch and its row numbers."""
        import torch

        inputs = {name: encoded[name] for name in self.tokenizer.model_input_names if name in encoded}
        exact = "float32" if self.precision == "float32" else None
        with torch.inference_mode(), computing_in(exact, self.device):
            return self.batcher.map(
                [len(ids) for ids in inputs["input_ids"]],
                lambda rows: forward(self.batcher.pad(inputs, rows, self.tokenizer), rows),
            )
