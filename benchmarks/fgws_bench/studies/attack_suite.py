"""Every English recipe against DistilBERT on SST-2's validation split, within 2,000 queries and a 25% edit cap."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import click
import numpy as np

from fgws_attacks.api import attack_rows
from fgws_attacks.engine import AttackResult
from fgws_attacks.reporting.metrics import Metrics
from fgws_attacks.reporting.quality import MEASURES
from fgws_attacks.reporting.records import from_record, to_record
from fgws_attacks.settings import Settings
from fgws_detect.files import open_writer
from fgws_detect.languages import get_language
from fgws_detect.models.base import Floats
from fgws_detect.models.huggingface import HuggingFaceModel
from fgws_detect.models.pretrained import load_pretrained
from fgws_detect.text import Text

from ..datasets import load_split, read_records
from ..hownet import hownet_folder
from ..results import cache_option, data_option, write_results
from ..victims import DISTILBERT

_SHORT = 50


class Run(NamedTuple):
    recipe: str
    rows: int = 200
    variant: str = ""

    @property
    def name(self) -> str:
        return f"{self.recipe}+{self.variant}" if self.variant else self.recipe


RUNS = (
    Run("pwws"),
    Run("textfooler", 120),
    *map(Run, ("bert-attack", "textbugger")),
    Run("pso-wordnet", _SHORT),
    *map(Run, ("spo", "spof")),
    Run("pwws", variant="close"),
    Run("clare", _SHORT),
    Run("random"),
    Run("prioritized", 100),
    Run("genetic", _SHORT),
    Run("pso", _SHORT, "hownet"),
    *(Run(recipe, _SHORT) for recipe in ("deepwordbug", "textbugger-white")),
    Run("sea", 20),
)


class _Remembering(HuggingFaceModel):
    """Recipes try many of the same variants. They are still charged a query for each."""

    def __init__(self) -> None:
        super().__init__(*load_pretrained(DISTILBERT, "AutoModelForSequenceClassification"))
        self._known: dict[tuple[Text, bool], Floats] = {}

    def _log_probs(self, texts: list[Text], exact: bool) -> Floats:
        new = [text for text in texts if (text, exact) not in self._known]
        self._known.update(zip([(text, exact) for text in new], super()._log_probs(new, exact), strict=True))
        return np.array([self._known[text, exact] for text in texts])


def output_path(cache: Path, name: str) -> Path:
    return cache / f"sst2-validation-{name}.jsonl"


def read_results(path: Path) -> list[AttackResult]:
    return list(map(from_record, read_records(path)))


def save_results(path: Path, results: Iterator[AttackResult]) -> None:
    with open_writer(path) as writer:
        writer.write(map(to_record, results))


def _settings(run: Run, data: Path, cache: Path) -> Settings:
    settings = Settings(max_edits=0.25)
    if run.variant == "hownet":
        return replace(settings, hownet=str(hownet_folder(data, cache)))
    return replace(settings, substitutes=run.variant or settings.substitutes)


def _figures(results: list[AttackResult]) -> dict[str, Any]:
    english = get_language("en")
    figures = Metrics(english, [measure(Settings()) for measure in MEASURES.values()]).add(results).figures()
    first = Metrics(english).add(results[:_SHORT]).figures()
    return figures | {f"success_rate_on_first_{_SHORT}": first["success_rate"]}


def _words_changed_on_shared_successes(cache: Path, *names: str) -> dict[str, Any]:
    """A recipe that also wins the hard rows would otherwise look wasteful."""
    rows = list(zip(*(read_results(output_path(cache, name)) for name in names), strict=True))
    shared = [row for row in rows if all(result.outcome == "success" for result in row)]
    return {
        name: Metrics(get_language("en")).add(row[i] for row in shared).figures()["words_changed"]
        for i, name in enumerate(names)
    }


@click.command()
@data_option
@cache_option
@click.option("--only", multiple=True, help="Make just these runs, and no figures.")
def main(data: Path, cache: Path, only: tuple[str, ...]) -> None:
    texts, labels = load_split(data, "sst2", "validation")
    victim = _Remembering()
    for run in RUNS:
        if (not only or run.name in only) and not (path := output_path(cache, run.name)).exists():
            rows = zip(range(run.rows), texts, labels, strict=False)
            save_results(path, attack_rows(victim, rows, run.recipe, _settings(run, data, cache)))
    if not only:
        figures = {run.name: _figures(read_results(output_path(cache, run.name))) for run in RUNS}
        shared = _words_changed_on_shared_successes(cache, "pwws", "spo")
        write_results("attack_suite", {"runs": figures, "words_changed_on_shared_successes": shared})


if __name__ == "__main__":
    main()
