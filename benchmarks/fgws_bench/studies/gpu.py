"""Whether attacks, calibration and detection keep a GPU busy, on SST-2, with no download.

Unless a model is given, the victim is a network of DistilBERT's shape that is trained from nothing. On a CPU the
network and the samples are tiny: such a run shows only that the study works.
"""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from fgws_attacks import attack, calibrate
from fgws_attacks.hardening.options import Training
from fgws_detect import as_model, load
from fgws_detect.errors import require
from fgws_detect.models import Model
from fgws_detect.models.transformers.devices import choose_device
from fgws_detect.models.transformers.huggingface import HuggingFaceModel

from ..context import Context
from ..datasets import load_split
from ..splits import Part
from .common import hardened
from .timing import timed


class Sizes(NamedTuple):
    """Of the network, and in rows."""

    layers: int
    width: int
    trained: int
    attacked: int
    calibrated: int
    detected: int


_FULL, _TINY = Sizes(6, 768, 7000, 2000, 1000, 20_000), Sizes(1, 64, 500, 20, 100, 200)
_FORWARD_ROWS, _FORWARD_ROUNDS, _COMPARED = 2048, 10, 500


def _untrained(texts: list[str], sizes: Sizes, folder: Path) -> Path:
    torch, transformers = require("torch", "torch"), require("transformers", "torch")
    if not folder.exists():
        special = {token: i for i, token in enumerate(["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"])}
        tokenizer = transformers.BertTokenizer(vocab=special).train_new_from_iterator(
            texts, 8000, show_progress=False
        )
        shape = {
            "n_layers": sizes.layers,
            "dim": sizes.width,
            "hidden_dim": 4 * sizes.width,
            "n_heads": sizes.width // 64,
        }
        torch.manual_seed(0)
        transformers.DistilBertModel(
            transformers.DistilBertConfig(vocab_size=len(tokenizer), **shape)
        ).save_pretrained(folder)
        tokenizer.save_pretrained(folder)
    return folder


def _forward_rate(model: HuggingFaceModel, texts: list[str]) -> float:
    """Texts a second through the network alone: in large batches of the mean length, already on the device."""
    import torch

    tokens = round(float(np.mean([len(ids) for ids in model.tokenizer(texts)["input_ids"]])))
    ids = torch.randint(5, 100, (min(_FORWARD_ROWS, len(texts)), tokens), device=model.device)
    half = torch.autocast(ids.device.type, getattr(torch, model.precision), enabled=model.is_approximate)
    with torch.inference_mode(), half:
        model.network(input_ids=ids).logits.cpu()
        seconds, _ = timed(
            lambda: [model.network(input_ids=ids).logits for _ in range(_FORWARD_ROUNDS)][-1].cpu()
        )
    return _FORWARD_ROUNDS * len(ids) / seconds


def _queries_a_second(model: Model, work: Any, *arguments: Any, **options: Any) -> float:
    before = model.queries
    seconds, _ = timed(work, *arguments, **options)
    return (model.queries - before) / seconds


def _instant(texts: list[str]) -> list[float]:
    """Takes no time, and lets a search go on: its answer hangs on the length, and never crosses the boundary."""
    return [0.6 + len(text) % 31 / 100 for text in texts]


def run(context: Context) -> dict[str, Any]:
    device = choose_device(context.device)
    sizes = _TINY if device == "cpu" else _FULL
    train, sample, test = (
        Part(*load_split(context.data, "sst2", name)) for name in ("train", "test", "validation")
    )
    train, source = train.first(sizes.trained), context.victim
    if source is None:
        start = _untrained(train.texts, sizes, context.cache / "victims" / f"untrained-{sizes.width}")
        training = Training(method="plain", epochs=4, learning_rate=0.1 / sizes.width, device=device)
        source = hardened(context, start, train, training).source
    model: Any = as_model(source, device=device, precision=context.precision)
    instant, attacked = as_model(_instant), train.texts[: sizes.attacked]
    attack(model, attacked[-10:])  # loads the word lists
    forward = _forward_rate(model, train.texts)
    rates = {
        "attacks": _queries_a_second(model, attack, model, attacked),
        "attacks_a_row_at_a_time": _queries_a_second(model, attack, model, attacked[:20], parallel=1),
        "attacks_on_a_model_that_takes_no_time": _queries_a_second(instant, attack, instant, attacked),
    }
    seconds, detector = timed(calibrate, model, sample.texts[: sizes.calibrated], train=train.texts)
    # Numbered, since a text that repeats is scored only once.
    traffic = [f"{train.texts[row % len(train.texts)]} {row}" for row in range(sizes.detected)]
    rates["bare_model_with_its_tokenizer"] = _queries_a_second(model, model.ask, traffic)
    rates["detection"] = _queries_a_second(model, detector.predict, traffic)
    detector.save(folder := context.cache / "gpu-detector")
    compared = test.texts[: min(_COMPARED, sizes.detected)]
    return {
        "device": device,
        "precision": model.precision,
        "sizes": sizes._asdict(),
        "forward_passes_a_second": round(forward),
        "queries_a_second": {name: round(rate) for name, rate in rates.items()},
        "percent_of_the_forward_rate": {name: round(100 * rate / forward, 1) for name, rate in rates.items()},
        "calibration_seconds": round(seconds, 1),
        "flags_compared": len(compared),
        "flags_unlike_a_cpu": int(
            (detector.predict(compared) != load(folder, device="cpu").predict(compared)).sum()
        ),
    }
