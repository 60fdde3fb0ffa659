"""The names, parameters, flags and columns of every release are still there."""

import json
import pkgutil

import observe
import pytest
from released_models import FIXTURES, RELEASES, review_model

from fgws_attacks.recipes import get_recipe
from fgws_detect import load
from fgws_detect.cli.main import main

RELEASED = {release: json.loads((FIXTURES / release / "interface.json").read_bytes()) for release in RELEASES}
POSITIONAL = ("POSITIONAL_ONLY", "POSITIONAL_OR_KEYWORD")
CHANGED_DEFAULTS = {
    # None is the release's 4,000, except for a transformer, which gets fewer.
    ("ef7be17", "fgws_attacks:calibrate", "max_queries"),
    # Budgets are counted in queries, so that every machine makes the same detector.
    ("4cff8d3", "fgws_attacks:calibrate", "max_seconds"),
    # None stands for "not given", so that a given detector keeps its own rate.
    ("4cff8d3", "fgws_detect:GuardedClassifier", "fpr"),
    # None is the release's 0.6, except under a guarded class, where the false-alarm rate says how much is reviewed.
    ("4cff8d3", "fgws_detect:GuardedClassifier", "review_below"),
}
REMOVED = {"spotter", "spotter_", "--spotter"}
"""Each has its upgrade step in the changelog."""
NEVER_SHOWN = {("fgws_detect.languages:Language", "steps")}
"""Recorded only because the manual has the same word for something else: the normaliser's `steps=`."""


def every(kind):
    return [(release, name) for release in RELEASES for name in RELEASED[release][kind]]


def assert_takes_the_same_calls(release, name, function, before):
    now = {one: (kind, default) for one, kind, default in observe.parameters(function)}
    positions = [one for one, kind, _ in before if kind in POSITIONAL]
    assert [one for one, (kind, _) in now.items() if kind in POSITIONAL][: len(positions)] == positions
    assert {one for one, (kind, default) in now.items() if default == "required" and "VAR" not in kind} <= {
        one for one, _, default in before if default == "required"
    }
    takes_any = any(kind == "VAR_KEYWORD" for kind, _ in now.values())
    for one, kind, default in before:
        if kind == "VAR_KEYWORD":
            assert takes_any or set(RELEASED[release]["options"].get(name, ())) - REMOVED <= {
                *now,
                "random_state",
            }
        elif kind != "VAR_POSITIONAL" and one not in REMOVED:
            assert one in now
            if default not in ("required", "other") and (release, name, one) not in CHANGED_DEFAULTS:
                assert now[one][1] == default, one


@pytest.mark.parametrize(("release", "name"), every("parameters"))
def test_parameters(release, name):
    assert_takes_the_same_calls(
        release, name, pkgutil.resolve_name(name), RELEASED[release]["parameters"][name]
    )


@pytest.mark.parametrize(("release", "name"), every("members"))
def test_methods_and_properties(release, name):
    kind = pkgutil.resolve_name(name)
    for member, parameters in RELEASED[release]["members"][name].items():
        assert hasattr(kind, member) != (member in REMOVED or (name, member) in NEVER_SHOWN)
        if parameters is not None:
            assert_takes_the_same_calls(release, f"{name}.{member}", getattr(kind, member), parameters)


@pytest.mark.parametrize("release", RELEASES)
def test_records_keep_their_fields_in_order(release):
    records = observe.records(load(FIXTURES / release / "saved/combined", model=review_model))
    for name, before in RELEASED[release]["records"].items():
        record, now = records[name], observe.record_fields(records[name])
        # A tuple that grows can no longer be unpacked as it was.
        assert (now if isinstance(record, tuple) else now[: len(before)]) == before


@pytest.mark.parametrize("release", RELEASES)
def test_commands_keep_their_flags(release):
    now = observe.commands(main)
    for command, flags in RELEASED[release]["commands"].items():
        assert set(flags) - REMOVED <= set(now[command]), command
        for flag, takes in now[command].items():
            before = flags.get(flag, {**takes, "required": False})
            assert takes["value"] == before["value"], (command, flag)
            assert takes["required"] <= before["required"], (command, flag)
            assert not takes["choices"] or set(before["choices"]) <= set(takes["choices"]), (command, flag)


@pytest.mark.parametrize("release", RELEASES)
def test_recipes_keep_their_names(release):
    assert [get_recipe(name).name for name in RELEASED[release]["recipes"]] == RELEASED[release]["recipes"]


@pytest.mark.parametrize("release", RELEASES)
@pytest.mark.parametrize(
    ("key", "find"), [("columns", observe.output_columns), ("beam_columns", observe.beam_columns)]
)
def test_outputs_keep_their_columns_in_order(release, key, find, job_folder):
    before = RELEASED[release][key]
    for name, now in find(job_folder, list(before)).items():
        assert [column for column in now if column in before[name]] == before[name]
