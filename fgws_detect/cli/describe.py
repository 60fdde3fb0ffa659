"""`fgws describe`: say what a saved detector is."""

from pathlib import Path
from typing import Any

import click

from fgws_detect.errors import InputError, summarize
from fgws_detect.files import stores
from fgws_detect.files.cells import as_json
from fgws_detect.reporting.held_out import lesson_line, report_lines

from . import paths
from .terminal import escape


@click.command("describe", cls=paths.Command)
@click.argument("folder", type=paths.READ, metavar="DIR")
@click.option("--json", "for_programs", is_flag=True, help="Print one JSON object.")
def command(*, folder: str, for_programs: bool) -> None:
    """Say what the saved detector DIR is, what it has learned, and how it did. Its model is not opened."""
    facts = _facts(Path(stores.fetched(folder)))
    for line in [as_json(facts)] if for_programs else map(escape, _lines(facts)):
        click.echo(line)


def _facts(folder: Path) -> dict[str, Any]:
    from fgws_detect.models.loading import runs_code
    from fgws_detect.saved.folder import read_state
    from fgws_detect.saved.manifest import read_manifest

    manifest = read_manifest(folder)
    model = manifest.model
    source = str(folder / model.bundled) if model.bundled else model.source
    state = read_state(folder, manifest.checksums)
    language_model = state.get("learned", {}).get("domain", {}).get("language_model")
    guards = {str(label): rate for label, rate in manifest.fpr} if isinstance(manifest.fpr, list) else {}
    return {
        "kind": manifest.kind,
        "written_by": manifest.written_by,
        "format": manifest.format,
        "model": {
            "source": model.source,
            "bundled": model.bundled is not None,
            "needs_trust": source is not None and runs_code(source),
            "classes": model.classes,
            "options": model.options,
        },
        "pairs": not isinstance(model.probes[0].text, str),
        "language": manifest.options.get("language"),
        "language_model": language_model and language_model["name"],
        "fpr": None if isinstance(manifest.fpr, list) else manifest.fpr,
        "guards": guards,
        "threshold_texts": len(state.get("scores", ())),
        "lessons": state.get("lessons", {}).get("history", []),
        "report": manifest.report,
    }


def _lines(facts: dict[str, Any]) -> list[str]:
    model = facts["model"]
    where = "inside the folder" if model["bundled"] else model["source"] or "an object: name it with --model"
    guards = ", ".join(f"{rate * 100:g}% of those in class {name}" for name, rate in facts["guards"].items())
    table = {
        "Detector": f"{facts['kind']}, saved by {facts['written_by']} in format {facts['format']}",
        "Model": where + (" (opening it runs code, and needs --trust)" if model["needs_trust"] else ""),
        "Classes": ", ".join(map(str, model["classes"])),
        "Model options": model["options"] and as_json(model["options"]),
        "Input": "sentence pairs" if facts["pairs"] else "single texts",
        "Language": facts["language"],
        "Surprise of": facts["language_model"],
        "False alarms": f"{guards}; other classes are never flagged"
        if guards
        else f"{facts['fpr'] * 100:g}% of clean rows",
        "Threshold": f"set on {facts['threshold_texts']:,} clean texts",
    }
    return [
        *(f"{name:<14}{value}" for name, value in table.items() if value),
        *(f"{'Learned':<14}{lesson_line(one)}" for one in facts["lessons"]),
        "",
        *_calibration(facts["report"]),
    ]


def _calibration(report: dict[str, Any] | None) -> list[str]:
    if report is None:
        return [
            "The folder has no held-out figures: `fgws calibrate` records them, and `fgws bench` measures more."
        ]
    try:
        return report_lines(report)
    except (LookupError, TypeError, ValueError, AttributeError) as error:
        raise InputError(
            f"the detector is damaged: its report cannot be read ({summarize(error)})"
        ) from error
