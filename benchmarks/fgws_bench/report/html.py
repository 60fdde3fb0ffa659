"""report.html: one file, with no script and nothing to fetch."""

import base64
from collections.abc import Sequence
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from ..experiment import Outcome
from ..statistics import FEW
from . import scoreboard
from .charts import charts, senders_chart
from .examples import examples
from .markdown import describe_run
from .tables import details, overview, summary
from .verdict import verdict


def page(results: dict[str, Any], outcomes: Sequence[Outcome], *, with_examples: bool) -> str:
    environment = Environment(
        loader=PackageLoader("fgws_bench", "data"), autoescape=True, undefined=StrictUndefined
    )
    environment.filters["base64"] = lambda svg: base64.b64encode(svg.encode()).decode()
    mean = scoreboard.board(results["experiments"])
    sections = [
        {
            **outcome.figures,
            "verdict": verdict(outcome.figures),
            "summary": summary(outcome.figures),
            "tables": details(outcome.figures),
            "board": scoreboard.board([outcome.figures]),
            "charts": charts(outcome),
            "examples": examples(next(iter(outcome.cells.values())), outcome.language)
            if with_examples
            else {},
        }
        for outcome in outcomes
    ]
    return environment.get_template("report.html").render(
        sections=sections,
        mean=mean,
        senders_chart=mean and senders_chart(mean),
        lead=scoreboard.lead,
        beaten=scoreboard.beaten,
        overview=overview(results["experiments"]),
        few=FEW,
        run=describe_run(results),
    )
