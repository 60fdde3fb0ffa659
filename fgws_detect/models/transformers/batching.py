"""Length-sorted batches under a token budget, for every transformer in the package."""

import re
from collections.abc import Callable, Hashable, Mapping, Sequence
from itertools import chain
from typing import Any, TypeVar

import numpy as np

from fgws_detect.errors import ModelUnavailableError, summarize

Result = TypeVar("Result")
Encoded = Mapping[str, Sequence[list[int]]]
"""A tokenizer's unpadded output."""

_CPU_TOKENS = 1536  # activations stay in cache
_GPU_TOKENS = 65_536
_MOST_PADDING = 0.1
_FEWEST_TOKENS = 0.15  # of the budget; a smaller batch costs more in overhead than padding would
_NO_MEMORY = re.compile("out of memory|allocate memory|bad_alloc")
"""Torch and ONNX Runtime tell it only in their messages, which cannot quote a row: a forward pass sees no text."""

PADDING_PROBES = ["It is good.", "The film that we saw on Monday was long, and not as good as the book was."]


class Batcher:
    """Runs a forward pass over many inputs. The budget halves, and stays halved, when memory runs out.

    Attributes
    ----------
    tokens : int
        The most in a batch, padding included.
    pad_id, side
        What pads, and where; None for what the tokenizer says.
    pads : bool
        False if only inputs of one length may share a batch.
    """

    # A stored batcher may lack these attributes.
    pad_id: int | None = None
    side: str | None = None
    pads = True

    def __init__(self, device: str, pad_id: int | None = None, side: str | None = None) -> None:
        self.device, self.pad_id, self.side = device, pad_id, side
        self.tokens = _CPU_TOKENS if device == "cpu" else _GPU_TOKENS

    def map(
        self,
        lengths: Sequence[int],
        forward: Callable[[list[int]], Sequence[Result]],
        groups: Sequence[Hashable] | None = None,
    ) -> list[Result]:
        """As `run`, for a `forward` that gives a result for each of its rows. They come back in the rows' order."""
        batches = self.run(lengths, forward, groups)
        results = {row: result for rows, batch in batches for row, result in zip(rows, batch, strict=True)}
        return [results[row] for row in range(len(lengths))]

    def run(
        self,
        lengths: Sequence[int],
        forward: Callable[[list[int]], Result],
        groups: Sequence[Hashable] | None = None,
    ) -> list[tuple[list[int], Result]]:
        """Call `forward` on lists of row numbers that cover every row once, and pair each with its result.

        Rows of different `groups` never share a batch.
        """
        orders: dict[Hashable, list[int]] = {}
        for row in sorted(range(len(lengths)), key=lengths.__getitem__, reverse=True):
            orders.setdefault((groups and groups[row], self.pads or lengths[row]), []).append(row)
        done = []
        for waiting in orders.values():
            while waiting:
                rows = self._next_batch(waiting, lengths)
                try:
                    done.append((rows, forward(rows)))
                    del waiting[: len(rows)]
                except Exception as error:  # each runtime has a kind of its own for memory that runs out
                    lacks_memory = isinstance(error, MemoryError) or _NO_MEMORY.search(str(error))
                    if lacks_memory and len(rows) > 1:
                        self.tokens = max(1, len(rows) * lengths[rows[0]] // 2)
                    elif lacks_memory or (isinstance(error, RuntimeError) and "CUDA error" in str(error)):
                        message = f"the model cannot run on {self.device} ({summarize(error)})"
                        raise ModelUnavailableError(message) from error
                    else:
                        raise
        return done

    def _next_batch(self, order: list[int], lengths: Sequence[int]) -> list[int]:
        width = max(1, lengths[order[0]])
        rows = order[: max(1, self.tokens // width)]
        for count in range(int(_FEWEST_TOKENS * self.tokens / width) + 1, len(rows)):
            if lengths[rows[count]] < (1 - _MOST_PADDING) * width:
                return rows[:count]
        return rows

    def arrays(
        self, encoded: Encoded, rows: list[int], tokenizer: Any = None, width: int = 1
    ) -> dict[str, Any]:
        """Some rows, padded to the longest of them or to `width`. Faster than `tokenizer.pad`."""
        lengths = np.array([len(encoded["input_ids"][row]) for row in rows])
        real = np.arange(max(width, lengths.max())) < lengths[:, None]
        if (self.side or tokenizer.padding_side) == "left":
            real = real[:, ::-1]
        pad_id = (tokenizer.pad_token_id or 0) if self.pad_id is None else self.pad_id
        tables = {}
        for name, column in encoded.items():
            tables[name] = np.full(real.shape, pad_id if name == "input_ids" else 0, dtype=np.int64)
            tables[name][real] = np.fromiter(chain.from_iterable(column[row] for row in rows), np.int64)
        return tables

    def pad(self, encoded: Encoded, rows: list[int], tokenizer: Any) -> dict[str, Any]:
        """As `arrays`, as tensors on the device."""
        import torch

        tensors = {
            name: torch.from_numpy(table) for name, table in self.arrays(encoded, rows, tokenizer).items()
        }
        if self.device.startswith("cuda"):
            # Only from pinned memory can a copy go on without the host waiting for the batches before it.
            return {name: t.pin_memory().to(self.device, non_blocking=True) for name, t in tensors.items()}
        return {name: tensor.to(self.device) for name, tensor in tensors.items()}

    def learn_padding(
        self, probes: Encoded, logits: Callable[[Encoded, list[int]], Any], tolerance: float
    ) -> None:
        """Find the quickest way to batch that gives a text the answer it gets alone.

        Architectures differ in the token they pool, in how they count positions and in whether they heed a mask, and
        a dynamically quantised network scales by the whole batch. So each way is tried on `probes`, the encoding of
        `PADDING_PROBES`.
        """
        encoded = {name: [short, long, long[-len(short) :]] for name, (short, long) in probes.items()}
        self.side = "right"
        alone = logits(encoded, [0])[0]
        for self.side, self.pads, other in (("right", True, 1), ("left", True, 1), ("right", False, 2)):
            try:
                if np.abs(logits(encoded, [0, other])[0] - alone).max() <= tolerance * np.abs(alone).max():
                    return
            except Exception:  # such as an export that takes one text at a time
                continue
        self.tokens = 1
