"""What a perturbation is to achieve, for a batch."""

from dataclasses import dataclass

import torch
from torch import Tensor


@dataclass(frozen=True)
class Aim:
    """Any class but each row's `labels`, or else its `targets`."""

    labels: Tensor
    targets: Tensor | None = None

    def of(self, rows: Tensor) -> "Aim":
        return Aim(self.labels[rows], None if self.targets is None else self.targets[rows])

    def gain(self, logits: Tensor) -> Tensor:
        """Log-odds. Their gradient points where cross-entropy's does, but does not vanish when the model is sure."""
        own, others = self._apart(logits)
        return self._sign * (own - others.logsumexp(dim=1))

    def margin(self, logits: Tensor) -> Tensor:
        """Positive once the aim is reached."""
        own, others = self._apart(logits)
        return self._sign * (own - others.amax(dim=1))

    @property
    def _sign(self) -> int:
        return -1 if self.targets is None else 1

    def _apart(self, logits: Tensor) -> tuple[Tensor, Tensor]:
        column = (self.labels if self.targets is None else self.targets)[:, None]
        return logits.gather(1, column)[:, 0], logits.scatter(1, column, -torch.inf)
