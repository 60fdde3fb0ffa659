"""Programs and scripts written against release 4cff8d3 keep working."""

import json
import pkgutil
import re
import shutil

import joblib
import observe
import pytest
from released_inputs import FIXTURES, review_model

from fgws_attacks.recipes import get_recipe
from fgws_detect import FGWSDetector, as_model, load
from fgws_detect.cli.main import main

RELEASED = json.loads((FIXTURES / "interface.json").read_bytes())
POSITIONAL = ("POSITIONAL_ONLY", "POSITIONAL_OR_KEYWORD")
CHANGED_DEFAULTS = {
    # Budgets are counted in queries, so that every machine makes the same detector.
    ("fgws_attacks:calibrate", "max_seconds"),
    # None stands for "not given", so that a given detector keeps its own rate.
    ("fgws_detect:GuardedClassifier", "fpr"),
    # None is the release's 0.6, except under a guarded class, where the false-alarm rate says how much is reviewed.
    ("fgws_detect:GuardedClassifier", "review_below"),
}


def assert_takes_the_same_calls(name, function, before):
    now = {one: (kind, default) for one, kind, default in observe.parameters(function)}
    positions = [one for one, kind, _ in before if kind in POSITIONAL]
    assert [one for one, (kind, _) in now.items() if kind in POSITIONAL][: len(positions)] == positions
    assert {one for one, (kind, default) in now.items() if default == "required" and "VAR" not in kind} <= {
        one for one, _, default in before if default == "required"
    }
    takes_any = any(kind == "VAR_KEYWORD" for kind, _ in now.values())
    for one, kind, default in before:
        if kind == "VAR_KEYWORD":
            assert takes_any or set(RELEASED["options"].get(name, ())) - {"random_state"} <= set(now)
        elif kind != "VAR_POSITIONAL":
            assert one in now
            if default not in ("required", "other") and (name, one) not in CHANGED_DEFAULTS:
                assert now[one][1] == default, one


@pytest.mark.parametrize("name", RELEASED["parameters"])
def test_parameters(name):
    assert_takes_the_same_calls(name, pkgutil.resolve_name(name), RELEASED["parameters"][name])


@pytest.mark.parametrize("name", RELEASED["members"])
def test_methods_and_properties(name):
    kind = pkgutil.resolve_name(name)
    for member, parameters in RELEASED["members"][name].items():
        assert hasattr(kind, member)
        if parameters is not None:
            assert_takes_the_same_calls(f"{name}.{member}", getattr(kind, member), parameters)


def test_records_keep_their_fields_in_order():
    for name, record in observe.records(load(FIXTURES / "saved/fgws", model=review_model)).items():
        before, now = RELEASED["records"][name], observe.record_fields(record)
        # A tuple that grows can no longer be unpacked as it was.
        assert (now if isinstance(record, tuple) else now[: len(before)]) == before


def test_commands_keep_their_flags():
    now = observe.commands(main)
    for command, flags in RELEASED["commands"].items():
        assert set(flags) <= set(now[command]), command
        for flag, takes in now[command].items():
            before = flags.get(flag, {**takes, "required": False})
            assert takes["value"] == before["value"], (command, flag)
            assert takes["required"] <= before["required"], (command, flag)
            assert not takes["choices"] or set(before["choices"]) <= set(takes["choices"]), (command, flag)


def test_recipes_keep_their_names():
    assert [get_recipe(name).name for name in RELEASED["recipes"]] == RELEASED["recipes"]


@pytest.fixture
def folder(tmp_path, monkeypatch):
    joblib.dump(as_model(review_model), tmp_path / "model.joblib")
    (tmp_path / "rows.csv").write_text("text\nA dull film.\n")
    shutil.copytree(FIXTURES / "saved/fgws", tmp_path / "guard")
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.mark.parametrize(
    ("key", "find"), [("columns", observe.output_columns), ("beam_columns", observe.beam_columns)]
)
def test_outputs_keep_their_columns_in_order(key, find, folder):
    for name, now in find(folder).items():
        assert [column for column in now if column in RELEASED[key][name]] == RELEASED[key][name]


def run_program(name, **names):
    source = (FIXTURES / f"programs/{name}.txt").read_text(encoding="utf-8")
    exec(compile(source, name, "exec"), names)
    return names, re.findall(r"^print\(.*\)  # (.*)", source, re.M)


@pytest.mark.parametrize("name", ["README", "detecting", "normalising"])
def test_a_program_of_the_manual_prints_what_it_promised(name, folder, capsys):
    names, promised = run_program(name)
    if name == "README":
        assert set(RELEASED["report"]) <= set(names["detector"].report_)
    assert promised
    assert set(promised) <= set(capsys.readouterr().out.splitlines())


def test_the_manuals_attack(review_sample, capsys):
    run_program("attacks", model=review_model, texts=review_sample.texts[120:160], labels=None)
    assert "Edit(" in capsys.readouterr().out


def test_the_manuals_signal_and_recipe(review_sample):
    from fgws_detect import AdversarialDetector

    names, _ = run_program("extending")
    detector = AdversarialDetector(review_model, signals=["margin", "suspects", names["Shouting"]()])
    quiet, loud = detector.fit(review_sample.texts[120:]).score_samples(["A good film", "A GOOD FILM"])
    assert loud > quiet


def test_the_manuals_pipelines(folder, review_sample, capsys):
    (folder / "exports").mkdir()
    shutil.copy("rows.csv", "exports")
    FGWSDetector(review_model).fit(review_sample.texts[:40]).save("guard", bundle_model=True)
    assert "flagged" in run_program("beam")[0]
    run_program("route")[0]["main"]("rows.csv", "guard", "routed")
    assert b"A dull film." in b"".join(path.read_bytes() for path in folder.glob("routed/*"))
    run_program("attack_file")[0]["main"]("rows.csv", "model.joblib", "attacked", "--direct_num_workers=1")
    assert list(folder.glob("attacked/attacks*.jsonl"))
