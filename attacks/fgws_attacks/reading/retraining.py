"""Attack the reader, train it on what the attack wrote, and repeat (Liu et al., AAAI 2020)."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path
from random import Random
from typing import Any

import transformers

from fgws_detect.cli.terminal import progress
from fgws_detect.files.writer import json_file

from ..hardening.options import Training
from ..hardening.trainer import save, train
from ..hardening.workspace import workspace
from .insertion import Insertion, insert
from .questions import Question, scores, split_by_article
from .reader import Reader


@dataclass(frozen=True, kw_only=True)
class Retraining:
    rounds: int = 5
    share: float = 0.05
    """Of the training questions, attacked in each round."""
    train_questions: int | None = None
    test_questions: int | None = None
    attacked_questions: int | None = None
    """Of the test questions."""
    learning_rate: float = 3e-5
    device: str = "auto"


def retrain(
    model: str,
    questions: Sequence[Question],
    others: Mapping[str, Sequence[Question]],
    out: Path,
    options: Retraining,
    insertion: Insertion,
    *,
    restart: bool = False,
) -> dict[str, Any]:
    """Save the retrained reader as `out`, and return exact match and F1 on held-out articles, before and after.

    `others` are more test sets, of which the articles trained on are left out.
    """
    training, test = split_by_article(questions, insertion.seed)
    trained_on = {question.title for question in training}
    training, test = training[: options.train_questions], test[: options.test_questions]
    unseen = {name: [q for q in own if q.title not in trained_on] for name, own in others.items()}
    sets = {name: Random(0).sample(own, len(own))[: options.test_questions] for name, own in unseen.items()}
    with workspace(
        out, model, training, test, sets, asdict(options), asdict(insertion), restart=restart
    ) as folder:
        reader = Reader(model, device=options.device)
        measure = partial(_figures, reader, test, sets, options, insertion)
        before, first_insertions = _kept(folder / "before.json", measure)
        added: list[Question] = []
        for number in range(1, options.rounds + 1):
            drawn = Random(number).sample(training, max(1, round(options.share * len(training))))
            seeded = replace(insertion, seed=insertion.seed + number)
            added += map(
                Question._make, _kept(folder / f"{number}.json", partial(_attacked, reader, drawn, seeded))
            )
            settings = Training(
                method="plain",
                epochs=1,
                batch_size=8,
                learning_rate=options.learning_rate,
                seed=seeded.seed,
                device=options.device,
            )
            rows = reader.training_rows([*training, *added])
            train(
                reader.network,
                reader.tokenizer,
                rows,
                folder / str(number),
                settings,
                kind=transformers.Trainer,
            )
        figures = {"train_questions": len(training), "insertions_trained_on": len(added), "before": before}
        if options.rounds:
            old = list(map(Question._make, first_insertions))
            figures["after"] = measure()[0] | {"insertions_made_before": scores(old, reader.answers(old))}
        save(reader.network, reader.tokenizer, folder / "final")
        with json_file(str(folder / "final/figures.json")) as write:
            write(figures)
    return figures


def _attacked(reader: Reader, questions: Sequence[Question], insertion: Insertion) -> list[Question]:
    with progress("Attacking", len(questions)) as advance:
        return insert(reader, questions, insertion, advance)


def _figures(
    reader: Reader,
    test: list[Question],
    others: Mapping[str, list[Question]],
    options: Retraining,
    insertion: Insertion,
) -> tuple[dict[str, Any], list[Question]]:
    targets = test[: options.attacked_questions]
    attacked = _attacked(reader, targets, insertion)
    given = reader.answers(test)
    figures = {"clean": scores(test, given), "without_insertions": scores(targets, given[: len(targets)])}
    sets = {"with_insertions": attacked, **others}
    return figures | {name: scores(own, reader.answers(own)) for name, own in sets.items()}, attacked


def _kept(path: Path, make: Callable[[], Any]) -> Any:
    if not path.exists():
        with json_file(str(path)) as write:
            write(make())
    return json.loads(path.read_bytes())
