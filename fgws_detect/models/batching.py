"""Length-sorted batches under a token budget, for every transformer in the package."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

import numpy as np

Result = TypeVar("Result")

_CPU_TOKENS = 1536  # activations stay in cache
_GPU_TOKENS = 65_536
_MOST_PADDING = 0.1
_FEWEST_TOKENS = 0.15  # of the budget; a smaller batch costs more in overhead than padding would


class Batcher:
    """Runs a forward pass over many inputs. The budget halves, and stays halved, when memory runs out."""

    def __init__(self, device: str) -> None:
        self.device = device
        self.tokens = _CPU_TOKENS if device == "cpu" else _GPU_TOKENS

    def run(
        self, lengths: Sequence[int], forward: Callable[[list[int]], Result]
    ) -> list[tuple[list[int], Result]]:
        """Call `forward` on lists of row numbers that cover every row once, and pair each with its result."""
        order = sorted(range(len(lengths)), key=lengths.__getitem__, reverse=True)
        done: list[tuple[list[int], Result]] = []
        start = 0
        while start < len(order):
            rows = self._next_batch(order[start : start + self.tokens], lengths)
            try:
                done.append((rows, forward(rows)))
                start += len(rows)
            except (RuntimeError, MemoryError) as error:
                if len(rows) == 1 or not _is_out_of_memory(error):
                    raise
                self.tokens = max(1, len(rows) * lengths[rows[0]] // 2)
        return done

    def _next_batch(self, order: list[int], lengths: Sequence[int]) -> list[int]:
        width = max(1, lengths[order[0]])
        rows = order[: max(1, self.tokens // width)]
        for count in range(int(_FEWEST_TOKENS * self.tokens / width) + 1, len(rows)):
            if lengths[rows[count]] < (1 - _MOST_PADDING) * width:
                return rows[:count]
        return rows

    def pad(
        self, encoded: Mapping[str, Sequence[list[int]]], rows: list[int], tokenizer: Any
    ) -> dict[str, Any]:
        """Tensors on the device for some rows of a tokenizer's unpadded output. Faster than `tokenizer.pad`."""
        import torch

        width = max(1, *(len(encoded["input_ids"][row]) for row in rows))
        tensors = {}
        for name, column in encoded.items():
            table = np.full((len(rows), width), (tokenizer.pad_token_id or 0) if name == "input_ids" else 0)
            for i, row in enumerate(rows):
                left = width - len(column[row]) if tokenizer.padding_side == "left" else 0
                table[i, left : left + len(column[row])] = column[row]
            tensor = torch.from_numpy(table)
            # Only from pinned memory can a copy go on without the host waiting for the batches before it.
            pinned = tensor.pin_memory() if self.device.startswith("cuda") else tensor
            tensors[name] = pinned.to(self.device, non_blocking=True)
        return tensors


def _is_out_of_memory(error: BaseException) -> bool:
    return isinstance(error, MemoryError) or any(
        s in str(error) for s in ("out of memory", "allocate memory")
    )
