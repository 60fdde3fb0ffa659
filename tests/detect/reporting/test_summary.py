import pytest

from fgws_detect.errors import FGWSError
from fgws_detect.reporting.summary import Summary


def flagged(reason, *words):
    return {"fgws_flag": True, "fgws_reason": reason, "fgws_suspects": [{"word": word} for word in words]}


CLEAN = {"fgws_flag": False}
FAILED = {"fgws_flag": None, "fgws_error": "line 1,200 is bad"}


def test_two_parts_add_up():
    summary, other = Summary(0.1), Summary(0.1)
    summary.add(
        [*[CLEAN] * 37, flagged("disguise", "Fr3e", "fr3e", "c@sh")],
        queries=50,
        expected_false_alarms=1.8,
        languages=["en"] * 30 + ["de"] * 8,
    )
    other.add(
        [flagged("disguise", "fr3e"), flagged("padding", "a whole passage"), FAILED],
        queries=7,
        expected_false_alarms=0.2,
        languages=["en", "de", None],
    )
    summary.merge(other)
    assert summary.lines() == [
        "41 rows: 3 flagged, 1 failed.",
        "Expected false alarms at a rate of 5%: about 2.",
        "Reasons: disguise (2), padding (1)",
        "Commonest suspect words: fr3e (2), c@sh (1)",
        "Flagged by language: en 3.2% (1 of 31), de 22.2% (2 of 9)",
        "Not scored (1), row 40: line 1,200 is bad",
        "The model scored 57 texts.",
    ]
    assert summary.as_dict()["languages"] == {
        "en": {"rows": 31, "flagged": 1},
        "de": {"rows": 9, "flagged": 2},
    }
    summary.check_failures(None)
    summary.check_failures(1 / 41)
    with pytest.raises(FGWSError, match="1 of 41 rows failed"):
        summary.check_failures(0.02)


def test_errors_are_counted_by_kind_and_quote_nothing():
    errors = [f"HTTPError (status 400): cannot read 'call {number}'" for number in range(7)]
    errors += ["line 9 has 3 cells", "HTTPError (status 500): oops", "line 1,011 has 4 cells"]
    summary = Summary(0.1)
    for error in errors:
        part = Summary(0.1)
        part.add([CLEAN, FAILED | {"fgws_error": error}], queries=0, expected_false_alarms=0)
        summary.merge(part)
    assert summary.lines()[2:5] == [
        "Not scored (7), rows 1, 3, 5, 7, 9, ...: HTTPError (status 400)",
        "Not scored (2), rows 15, 19: line 9 has 3 cells",
        "Not scored (1), row 17: HTTPError (status 500)",
    ]
    written = summary.as_dict()
    assert written["errors"] == {
        "HTTPError (status 400)": 7,
        "line 9 has 3 cells": 2,
        "HTTPError (status 500)": 1,
    }
    assert written["failed_rows"]["line 9 has 3 cells"] == [15, 19]


@pytest.mark.parametrize(("flags", "rows", "warns"), [(2, 10, False), (20, 100, True), (700, 10_000, False)])
def test_a_warning_needs_many_more_flags_than_chance_gives(flags, rows, warns):
    summary = Summary(0.05)
    summary.add(
        [flagged("disguise")] * flags + [CLEAN] * (rows - flags), queries=0, expected_false_alarms=rows / 20
    )
    assert summary.lines()[-1].startswith("Warning") == summary.as_dict()["excessive"] == warns
