"""The papers' word attacks on DistilBERT, with every query sent through a guard with a memory, at 5%.

The attacks read the model's scores and ignore the guard, so their queries are noted and then sent in the same order,
the plain text first. Each row meets an empty memory. A success that is flagged alone is flagged with a memory too, so
its queries are not sent. The rows that are missed are written to `memory-outputs` in the cache.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from fgws_attacks.api import attack_rows
from fgws_attacks.engine import Example, Search, Steps, Trial
from fgws_attacks.engine.requests import Scores
from fgws_attacks.recipes import get_recipe
from fgws_detect import GuardedClassifier, Memory
from fgws_detect.cli.terminal import progress
from fgws_detect.files import open_writer
from fgws_detect.text import Text, apply_edits

from ..context import Context
from ..fitting import Fitter
from ..provenance import code_digest
from ..statistics import rate
from ..store import digest
from ..task import Task
from .common import standard_task

ROWS = {"pwws": 36, "pso-wordnet": 18, "textfooler": 36, "bert-attack": 24}
_BUDGET, _CALIBRATION_ROWS, _CLEAN_ROWS = 300, 300, 200


def run(context: Context, rows: dict[str, int] = ROWS, clean_rows: int = _CLEAN_ROWS) -> dict[str, Any]:
    task = standard_task(context, "sst2", calibration_rows=_CALIBRATION_ROWS, clean_rows=clean_rows)
    fitter = Fitter(task)
    detector = fitter.detector(fitter.plan("combined"))

    def flags(texts: list[Text], memory: Memory | None = None) -> list[bool]:
        verdicts = GuardedClassifier(detector=detector, memory=memory).inspect(texts)
        return [bool(one.inspection.flag) for one in verdicts]

    figures: dict[str, Any] = {
        "clean_flagged": {
            "no memory": rate(flags(task.honest.texts)),
            "memory": rate(flags(task.honest.texts, Memory())),
        }
    }
    missed = []
    for recipe, count in rows.items():
        wins = _successes(task, recipe, count)
        alone, remembering = flags([text for text, _ in wins]), []
        with progress(f"sst2: {recipe} through the guard", len(wins)) as advance:
            for (text, queries), flag in zip(wins, alone, strict=True):
                remembering.append(flag or flags([*queries, text], Memory())[-1])
                missed += [] if remembering[-1] else [{"kind": recipe, "text": text, "beside": queries[0]}]
                advance(1)
        figures[recipe] = {
            "queries_a_success": round(sum(len(queries) for _, queries in wins) / max(1, len(wins))),
            "successes_flagged": {"no memory": rate(alone), "memory": rate(remembering)},
        }
    with open_writer(
        context.cache / "memory-outputs/sst2.jsonl", columns=["kind", "text", "beside"]
    ) as writer:
        writer.write(missed)
    return figures


def _successes(task: Task, name: str, count: int) -> list[tuple[Text, list[Text]]]:
    """Each, with the texts that the model was asked about until it first saw that one."""
    part, settings, recipe = (
        task.attackable.first(count),
        replace(task.settings, budget=_BUDGET),
        get_recipe(name),
    )

    def attack() -> Iterator[tuple[Text, list[Text]]]:
        asked: dict[Text, list[Text]] = {text: [] for text in part.texts}
        noting = replace(recipe, build=lambda *given: _noting(recipe.build(*given), asked))
        with progress(f"sst2: {name}", len(part.texts)) as advance:
            rows = zip(range(count), *part, strict=False)
            for result in attack_rows(task.model, rows, noting, settings, check_labels=False):
                advance(1)
                if result.outcome == "success":
                    queries = list(dict.fromkeys([*asked[result.original], result.text]))
                    yield result.text, queries[: queries.index(result.text)]

    key = digest(task.key, code_digest("fgws_attacks"), name, part, vars(replace(settings, device="")))
    return list(map(tuple, task.store.kept(f"queries/{name}/{key}", lambda: list(attack()))))


def _noting(search: Search, asked: dict[Text, list[Text]]) -> Search:
    """`search`, which now also lists its queries under the text that it attacks."""

    def noting(example: Example) -> Steps[Trial]:
        steps, answer = search(example), None
        asked[example.text] = queries = [example.text]
        while True:
            try:
                request = steps.send(answer)
            except StopIteration as stop:
                best: Trial = stop.value
                return best
            if isinstance(request, Scores):
                queries += (apply_edits(example.text, edits) for edits in request.variants)
            answer = yield request

    return noting
