"""report.html: one file, with no script and nothing to fetch."""

import base64
from collections.abc import Sequence
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from ..experiment import Outcome
from ..statistics import FEW
from .charts import charts
from .examples import examples
from .markdown import describe_run
from .tables import details, overview, summary
from .verdict import verdict


def page(results: dict[str, Any], outcomes: Sequence[Outcome]) -> str:
    environment = Environment(
        loader=PackageLoader("fgws_bench", "data"), autoescape=True, undefined=StrictUndefined
    )
    sections = [
        {
            **outcome.figures,
            "verdict": verdict(outcome.figures),
            "summary": summary(outcome.figures),
            "tables": details(outcome.figures),
            "charts": {
                name: base64.b64encode(svg.encode()).decode() for name, svg in charts(outcome).items()
            },
            "examples": examples(next(iter(outcome.cells.values())), outcome.language),
        }
        for outcome in outcomes
    ]
    return environment.get_template("report.html").render(
        sections=sections, overview=overview(results["experiments"]), few=FEW, run=describe_run(results)
    )
