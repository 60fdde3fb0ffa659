"""Training one of the small networks from scratch, and asking it as a model."""

from collections import Counter
from pathlib import Path
from random import Random
from typing import Any

import numpy as np
import torch

from fgws_detect.arrays import Floats
from fgws_detect.languages import get_language
from fgws_detect.models import Label, Model
from fgws_detect.models.answers import normalize_logits
from fgws_detect.models.transformers.batching import Batcher
from fgws_detect.models.transformers.devices import computing_in
from fgws_detect.text import Text, fields

from .networks import NETWORKS

_UNKNOWN, _END, _FIRST = 1, 2, 3
_BATCH = 32
_MOST_UNITS = 1024


class NeuralModel(Model):
    unknown = "□"
    tolerance = 1e-4

    def __init__(
        self, kind: str, language: str, vocabulary: list[str], classes: list[Label], device: str
    ) -> None:
        self.description = {"kind": kind, "language": language, "vocabulary": vocabulary, "classes": classes}
        self.kind, self.language, self.device, self._classes = kind, language, device, tuple(classes)
        self.ids = {unit: number for number, unit in enumerate(vocabulary, start=_FIRST)}
        self.network = NETWORKS[kind](len(vocabulary) + _FIRST, len(classes)).to(device).eval()
        self.batcher = Batcher(device)
        self.batcher.tokens *= 8  # these networks are narrow

    @classmethod
    def open(cls, path: Path, device: str) -> "NeuralModel":
        description, weights = torch.load(path, map_location=device, weights_only=True)
        model = cls(**description, device=device)
        model.network.load_state_dict(weights)
        return model

    @property
    def classes(self) -> tuple[Label, ...]:
        return self._classes

    def encode(self, text: Text) -> list[int]:
        sides = (_units(side, self.kind, self.language)[:_MOST_UNITS] for side in fields(text))
        return [number for units in sides for number in (*(self.ids.get(u, _UNKNOWN) for u in units), _END)]

    def logits(self, rows: list[list[int]]) -> torch.Tensor:
        width = max(map(len, rows))
        return self.network(
            torch.tensor([row + [0] * (width - len(row)) for row in rows], device=self.device)
        )

    def _log_probs(self, texts: list[Text], exact: bool) -> Floats:
        encoded = list(map(self.encode, texts))
        with torch.inference_mode(), computing_in("float32", self.device):
            batches = self.batcher.run(
                list(map(len, encoded)), lambda rows: self.logits([encoded[i] for i in rows])
            )
        order = np.argsort([row for rows, _ in batches for row in rows])
        return normalize_logits(torch.cat([logits for _, logits in batches]).cpu().numpy())[order]

    def bundle(self, folder: Path) -> str:
        import joblib

        joblib.dump(self, folder / "model.joblib")
        return "model.joblib"


def train_network(
    kind: str,
    texts: list[Text],
    labels: list[Any],
    path: Path,
    *,
    language: str,
    epochs: int,
    seed: int,
    device: str,
) -> None:
    counts = Counter(unit for text in texts for side in fields(text) for unit in _units(side, kind, language))
    classes, random = sorted(set(labels), key=str), Random(seed)
    torch.manual_seed(seed)
    model = NeuralModel(
        kind, language, [unit for unit, n in counts.most_common(50_000) if n > 1], classes, device
    )
    rows = sorted(
        zip(map(model.encode, texts), map(classes.index, labels), strict=True), key=lambda row: len(row[0])
    )
    batches = [rows[start : start + _BATCH] for start in range(0, len(rows), _BATCH)]
    optimizer = torch.optim.AdamW(model.network.train().parameters(), 2e-3, fused=True)
    for _ in range(epochs):
        for batch in random.sample(batches, len(batches)):
            targets = torch.tensor([label for _, label in batch], device=device)
            torch.nn.functional.cross_entropy(model.logits([ids for ids, _ in batch]), targets).backward()
            optimizer.step()
            optimizer.zero_grad()
    torch.save((model.description, model.network.state_dict()), path)


def _units(side: str, kind: str, language: str) -> list[str]:
    return list(side.lower()) if kind == "char-cnn" else get_language(language).lowercase_words(side)
