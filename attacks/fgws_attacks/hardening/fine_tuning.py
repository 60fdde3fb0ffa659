"""Adversarial training on embeddings (Madry et al., 2018) or on text, and distillation (Papernot et al., 2016)."""

import copy
import json
import os
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np
import torch

from fgws_detect.cli.terminal import progress, say
from fgws_detect.errors import InputError
from fgws_detect.files.writer import json_file
from fgws_detect.models.labels import LabelMap
from fgws_detect.models.transformers.huggingface import HuggingFaceModel
from fgws_detect.models.transformers.positions import token_window
from fgws_detect.text import Text, encodable, fields

from ..api import attack_rows
from ..calibration.known import KnownAttack
from ..settings import Settings
from .options import QUERIES_A_ROW, Training
from .start import Start, open_start
from .trainer import save, train
from .workspace import workspace


def fine_tune(
    model: str,
    texts: list[Text],
    labels: list[Any] | None,
    out: str | os.PathLike[str],
    options: Training,
    *,
    examples: Sequence[KnownAttack],
    restart: bool,
) -> None:
    """Train the Hugging Face model `model` and save it as the folder `out`. Calling it again resumes a stopped run."""
    given = labels or [None] * len(texts)
    identity = model, texts, given, asdict(replace(options, device="", save_steps=0)), examples
    with workspace(Path(out), *identity, restart=restart) as folder:
        start = open_start(model, texts, given, options)
        if options.method == "distill":
            _distill(start, texts, folder, options)
        elif options.method == "text":
            _train_on_attacks(start, texts, examples, folder, options)
        else:
            _fit(start, texts, start.classes, folder / "training", options)
        save(start.network, start.tokenizer, folder / "final")


def _fit(start: Start, texts: list[Text], targets: Sequence[Any], folder: Path, options: Training) -> None:
    sides = [list(map(encodable, side)) for side in zip(*map(fields, texts), strict=True)]
    longest = min(options.max_length, token_window(start.network, start.tokenizer))
    encoded = start.tokenizer(*sides, truncation=True, max_length=longest)
    rows = [
        {**{name: encoded[name][i] for name in encoded}, "labels": target} for i, target in enumerate(targets)
    ]
    train(start.network, start.tokenizer, rows, folder, options)


def _as_model(start: Start, options: Training) -> HuggingFaceModel:
    return HuggingFaceModel(start.network, start.tokenizer, device=options.device)


def _distill(start: Start, texts: list[Text], folder: Path, options: Training) -> None:
    """Training at temperature T is training as usual, with an output layer that is T times larger when served."""
    teacher = start._replace(network=copy.deepcopy(start.network))
    _fit(teacher, texts, start.classes, folder / "teacher", options)
    _fit(
        start,
        texts,
        np.exp(_as_model(teacher, options).log_probs(texts)).tolist(),
        folder / "student",
        options,
    )
    output = [module for module in start.network.modules() if isinstance(module, torch.nn.Linear)][-1]
    for weight in output.parameters():
        weight.data *= options.temperature


def _train_on_attacks(
    start: Start, texts: list[Text], examples: Sequence[KnownAttack], folder: Path, options: Training
) -> None:
    if options.first_epochs:
        _fit(
            start,
            texts,
            start.classes,
            folder / "clean",
            replace(options, method="plain", epochs=options.first_epochs),
        )
    elif not start.is_trained and not examples:
        raise InputError("a model must be trained before it can be attacked: allow a clean epoch")
    model = _as_model(start, options)
    if examples:
        added = _labelled(model, examples, dict(zip(texts, start.classes, strict=True)))
    else:
        if not (kept := folder / "attacks.json").exists():
            with json_file(str(kept)) as write:
                write(_attacked(model, texts, start.classes, options))
        added = [
            (text if isinstance(text, str) else tuple(text), own)
            for text, own in json.loads(kept.read_bytes())
        ]
    say(f"Training on {len(texts):,} clean texts and {len(added):,} adversarial ones.")
    rest = replace(options, method="plain", epochs=options.epochs - options.first_epochs)
    _fit(
        start,
        texts + [text for text, _ in added],
        start.classes + [own for _, own in added],
        folder / "training",
        rest,
    )


def _attacked(
    model: HuggingFaceModel, texts: list[Text], classes: list[int], options: Training
) -> list[tuple[Text, int]]:
    chosen = np.random.default_rng(options.seed).permutation(len(texts))[: options.attacked_rows].tolist()
    rows = [(row, texts[row], model.classes[classes[row]]) for row in chosen]
    settings = Settings(
        seed=options.seed, language=options.language, budget=QUERIES_A_ROW, device=options.device
    )
    found = []
    with progress("Attacking", len(rows)) as advance:
        for result in attack_rows(model, rows, options.recipe, settings, check_labels=False):
            found += [(result.text, classes[result.source_row])] * (result.outcome == "success")
            advance(1)
    return found


def _labelled(
    model: HuggingFaceModel, examples: Sequence[KnownAttack], known: dict[Text, int]
) -> list[tuple[Text, int]]:
    """An example's class is its label, or else that of its original among the training texts."""
    labels, rows = LabelMap(model.classes), []
    for example in examples:
        own = labels.index(example.label)
        if (own := known.get(example.original or "") if own is None else own) is None:
            raise InputError("each adversarial example needs a label, or an original that is a training text")
        if isinstance(example.text, str) != isinstance(next(iter(known)), str):
            raise InputError(
                "of the adversarial examples and the training texts, only one has sentence pairs"
            )
        rows.append((example.text, own))
    return rows
