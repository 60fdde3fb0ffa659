"""Hugging Face's `Trainer`, with a loss on fresh PGD examples or on a teacher's probabilities."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
import transformers
from torch.nn.functional import cross_entropy

from fgws_detect.cli.terminal import progress
from fgws_detect.errors import InputError
from fgws_detect.models.transformers.devices import choose_device, choose_precision
from fgws_detect.models.transformers.pretrained import quiet_transformers

from ..whitebox.aim import Aim
from ..whitebox.bounded import training_pgd
from ..whitebox.surface import surface_of
from .options import Training


class ClassifierTrainer(transformers.Trainer):
    """Labels are class numbers, or rows of probabilities."""

    training: Training

    def compute_loss(
        self, model: Any, inputs: Any, return_outputs: bool = False, num_items_in_batch: Any = None
    ) -> Any:
        options, labels = self.training, inputs.pop("labels")
        surface = surface_of(model, self.processing_class, inputs)
        loss = cross_entropy(surface.forward(surface.zeros(), surface.rows()), labels)
        if (
            options.method != "pgd"
            or self.state.global_step < options.first_epochs * self.state.max_steps / options.epochs
        ):
            return loss
        model.eval()  # dropout would blur the gradient that the attack follows
        delta = training_pgd(surface, Aim(labels), eps=options.eps, norm=options.norm, steps=options.steps)
        model.train()
        return (loss + cross_entropy(surface.forward(delta, surface.rows()), labels)) / 2


class _Bar(transformers.TrainerCallback):
    def __init__(self, advance: Callable[[int], None]) -> None:
        self.advance = advance

    def on_train_begin(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        self.advance(state.global_step)

    def on_step_end(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        self.advance(1)


def train(
    network: Any,
    tokenizer: Any,
    rows: list[dict[str, Any]],
    folder: Path,
    options: Training,
    *,
    kind: Any = ClassifierTrainer,
) -> None:
    """Train `network` in place, going on from the last whole checkpoint in `folder` if there is one."""
    device = choose_device(options.device)
    if device not in ("cpu", "cuda", "cuda:0", "mps"):
        raise InputError("training uses the first GPU: choose it with CUDA_VISIBLE_DEVICES")
    steps = options.epochs * -(-len(rows) // options.batch_size)
    arguments = transformers.TrainingArguments(
        str(folder),
        num_train_epochs=options.epochs,
        per_device_train_batch_size=options.batch_size,
        learning_rate=options.learning_rate,
        warmup_steps=steps // 10,
        max_grad_norm=1.0,
        train_sampling_strategy="group_by_length",
        save_steps=options.save_steps,
        save_total_limit=2,
        seed=options.seed,
        use_cpu=device == "cpu",
        bf16=choose_precision(device) == "bfloat16",
        dataloader_pin_memory=device.startswith("cuda"),
        remove_unused_columns=False,
        logging_strategy="no",
        disable_tqdm=True,
        report_to="none",
    )
    arguments._n_gpu = min(1, arguments.n_gpu)  # DataParallel's copies would not carry the embedding hook
    whole = sorted(
        (state.parent for state in folder.glob("checkpoint-*/trainer_state.json")),
        key=lambda p: p.stat().st_mtime,
    )
    with progress("Training", steps) as advance, quiet_transformers(), torch.enable_grad():
        trainer = kind(
            network, arguments, train_dataset=rows, processing_class=tokenizer, callbacks=[_Bar(advance)]
        )
        trainer.training = options
        trainer.remove_callback(transformers.PrinterCallback)
        trainer.train(resume_from_checkpoint=str(whole[-1]) if whole else None)
    trainer.accelerator.unwrap_model(network, keep_fp32_wrapper=False).eval()


def save(network: Any, tokenizer: Any, folder: Path) -> None:
    with quiet_transformers():
        network.save_pretrained(folder)
        tokenizer.save_pretrained(folder)
