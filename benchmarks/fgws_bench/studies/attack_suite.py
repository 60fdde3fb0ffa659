"""The English recipes against DistilBERT on SST-2's validation split, within 2,000 queries and a 25% edit cap."""

from dataclasses import replace
from typing import Any

from fgws_attacks.engine import AttackResult
from fgws_attacks.reporting.metrics import Metrics
from fgws_attacks.reporting.quality import MEASURES
from fgws_detect.languages import get_language

from ..context import Context
from ..task import Task
from .common import standard_task

ROWS = {
    **dict.fromkeys(("pwws", "spo", "spof", "pgd"), 200),
    **dict.fromkeys(("textfooler", "bert-attack", "textbugger"), 200),
    **dict.fromkeys(("pwws close", "spo close", "textfooler close"), 200),
    **dict.fromkeys(("random", "prioritized", "deepwordbug", "textbugger-white"), 60),
    **dict.fromkeys(("pso-wordnet", "pso", "clare", "genetic"), 50),
    **dict.fromkeys(("pgd-nearest", "fgsm-nearest", "deepfool-nearest"), 20),
}


def results_of(task: Task, name: str) -> list[AttackResult]:
    recipe, _, substitutes = name.partition(" ")
    hownet = task.context.hownet_data() if recipe == "pso" else None
    settings = replace(task.settings, substitutes=substitutes or "wide", hownet=hownet)
    return task.attack(task.report, range(ROWS[name]), recipe, settings)


def run(context: Context) -> dict[str, Any]:
    task, english = standard_task(context, "sst2"), get_language("en")
    pwws, figures = results_of(task, "pwws"), {}
    for name in ROWS:
        results = results_of(task, name)
        # A recipe that also wins the hard rows would look wasteful beside one that does not.
        both = [
            pair for pair in zip(results, pwws, strict=False) if all(r.outcome == "success" for r in pair)
        ]
        same_rows = Metrics(english).add(pwws[: len(results)]).figures()
        figures[name] = Metrics(english, [MEASURES["similarity"](task.settings)]).add(results).figures() | {
            "pwws_success_rate_on_these_rows": same_rows["success_rate"],
            "pwws_queries_on_these_rows": same_rows["queries"],
            "words_changed_beside_pwws_where_both_succeed": [
                Metrics(english).add(side).figures()["words_changed"] for side in zip(*both, strict=True)
            ],
        }
    return figures
