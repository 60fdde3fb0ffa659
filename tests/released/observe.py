"""What is recorded of a release, and looked at again in today's code."""

import dataclasses
import importlib
import inspect
import json

import click
import numpy as np

PACKAGES = ["fgws_detect", "fgws_detect.rivals", "fgws_attacks", "fgws_pipelines"]


def is_accepted_unflagged(row):
    """What 4cff8d3 called clean: such a row is "repaired" if the normaliser changes its label."""
    return row.verdict != "review" and not row.inspection.flag


def answers(step, texts):
    """Row by row, what a detector or a scikit-learn step says of `texts`."""
    if hasattr(step, "score_samples"):
        rows = step.inspect(texts)
        names = ("flag", "score", "prediction", "error", "reason", "language")
        return {name: [getattr(row, name) for row in rows] for name in names if hasattr(rows[0], name)}
    if hasattr(step, "inspect"):
        rows = step.inspect(texts)
        return {
            "flag": [row.inspection.flag for row in rows],
            "score": [row.inspection.score for row in rows],
            "label": [row.label for row in rows],
            "label_if_clean": [row.label if is_accepted_unflagged(row) else None for row in rows],
        }
    if hasattr(step, "fit_resample"):
        return {"kept": list(step.fit_resample(texts, np.zeros(len(texts)))[0])}
    return {"transformed": np.asarray(step.transform(texts)).tolist()}


def parameters(function):
    """The name, kind and default of each parameter, in order."""
    return [
        [one.name, one.kind.name, _default(one.default)]
        for one in inspect.signature(function).parameters.values()
    ]


def _default(value):
    if value is inspect.Parameter.empty:
        return "required"
    return json.dumps(value) if isinstance(value, str | int | float | tuple | None) else "other"


def public_objects():
    packages = map(importlib.import_module, PACKAGES)
    return {
        f"{package.__name__}:{name}": getattr(package, name)
        for package in packages
        for name in package.__all__
    }


def own_members(kind):
    """The public methods, with their parameters, and the properties that our own classes give `kind`."""
    ours = [base for base in kind.__mro__ if base.__module__.startswith("fgws_")]
    names = {name for base in ours for name in vars(base) if not name.startswith(("_", "set_"))}
    members = {name: getattr(kind, name) for name in sorted(names)}
    return {name: parameters(one) if inspect.isfunction(one) else None for name, one in members.items()}


def record_fields(record):
    return list(record._fields) if isinstance(record, tuple) else [f.name for f in dataclasses.fields(record)]


def commands(command, name="fgws"):
    """For each command, its flags and arguments, with the choices that each takes."""
    found = {name: {flag: _takes(one) for one in command.params for flag in (*one.opts, *one.secondary_opts)}}
    if isinstance(command, click.Group):
        context = click.Context(command)
        for child in command.list_commands(context):
            found |= commands(command.get_command(context, child), f"{name} {child}")
    return found


def _takes(parameter):
    return {
        "value": not getattr(parameter, "is_flag", False),
        "required": parameter.required,
        "choices": list(map(str, getattr(parameter.type, "choices", ()))),
    }


def output_columns(folder, calls):
    """The columns that each of `calls` writes, given `model.joblib`, `rows.csv` and `guard` in `folder`."""
    from click.testing import CliRunner

    from fgws_detect.cli.main import main

    model, rows, out = (str(folder / name) for name in ("model.joblib", "rows.csv", "out.jsonl"))
    options = {
        "detect": ["--detector", str(folder / "guard"), "--model", model],
        "normalize": [],
        "attack": ["--model", model, "--recipe", "deepwordbug"],
    }
    found = {}
    for call in calls:
        command, *flags = call.split()
        arguments = [command, rows, *options[command], *flags, "--out", out]
        result = CliRunner().invoke(main, arguments, catch_exceptions=False)
        assert result.exit_code == 0, result.output
        found[call] = list(json.loads((folder / "out.jsonl").read_bytes().splitlines()[0]))
        (folder / "out.jsonl").unlink()
    return found


def beam_columns(folder, names):
    """The columns that each of the named Beam steps adds to a row."""
    import apache_beam as beam

    import fgws_pipelines as steps

    guard, model = str(folder / "guard"), str(folder / "model.joblib")
    transforms = {
        "DetectAdversarial": steps.DetectAdversarial(guard, model=model),
        "RepairDoFn": beam.ParDo(steps.RepairDoFn(guard, model=model)),
        "NormalizeDoFn": beam.ParDo(steps.NormalizeDoFn()),
        "AttackTexts": steps.AttackTexts(model, "deepwordbug"),
    }
    with beam.Pipeline(steps.LocalRunner(), argv=[]) as pipeline:
        rows = pipeline | beam.Create([{"text": "A dull film."}])
        for name in names:
            _ = (
                rows
                | name >> transforms[name]
                | f"Note {name}" >> beam.Map(_note_columns, str(folder / name))
            )
    return {name: json.loads((folder / name).read_bytes()) for name in names}


def _note_columns(row, path):
    with open(path, "w", encoding="utf-8") as file:
        json.dump(list(row), file)


def records(detector):
    """One of each record that the public functions give back."""
    from fgws_attacks import attack
    from fgws_detect import GuardedClassifier, TextNormalizer

    text = "A dlul, tedoius and borign film."
    inspection = detector.inspect([text])[0]
    normalization = TextNormalizer().explain([text])[0]
    result = attack(lambda texts: [0.9 if "good" in t else 0.1 for t in texts], ["A good film"])[0]
    return {
        "Inspection": inspection,
        "Suspect": inspection.suspects[0],
        "Verdict": GuardedClassifier(detector=detector).inspect([text])[0],
        "Normalization": normalization,
        "Correction": normalization.corrections[0],
        "AttackResult": result,
        "Edit": result.edits[0],
    }
