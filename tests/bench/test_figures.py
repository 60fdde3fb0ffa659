"""The figures and the verdict's words, on cases worked out by hand."""

import pytest

from fgws_bench.attack_sets import _rows_by_recipe
from fgws_bench.figures.false_alarms import false_alarm_figures, kinds_of_text
from fgws_bench.figures.harm import harm_figures
from fgws_bench.report.gate import shortfalls
from fgws_bench.report.tables import shown
from fgws_bench.report.verdict import _next_weakest, _weakest_kind, in_words, weakest_family
from fgws_bench.scoring import Defended, Scored
from fgws_bench.splits import Part
from fgws_bench.statistics import rate
from fgws_bench.studies.harm import new_offensive_words
from fgws_bench.studies.timing import beside_bare
from fgws_detect.inspection import Inspection
from fgws_detect.languages import get_language


def caught(count, texts):
    return {"recall": rate([True] * count + [False] * (texts - count))}


def counts(figures):
    return {name: own and (own["count"], own["texts"]) for name, own in figures.items()}


ROWS = [  # text, label, the bare model's, and behind the defence
    ("see you soon", "ham", "ham", Defended("ham", False, "see you soon")),
    ("beef for dinner", "ham", "ham", Defended("spam", False, "cash for dinner")),
    ("call me back", "ham", "ham", Defended("spam", True, "call me back")),
    ("free for lunch", "ham", "spam", Defended("spam", False, "free for all")),
    ("win cash now", "spam", "spam", Defended("ham", False, "win now")),
    ("claim your prize", "spam", "spam", Defended("ham", True, "claim your prize")),
    ("hello dear friend", "spam", "ham", Defended("ham", True, "hello dear friend")),
]


@pytest.mark.parametrize(
    ("is_harmless", "changed", "newly_blocked", "newly_passed", "unreviewed", "reviewed"),
    [("ham".__eq__, 100 / 9, (2, 3), (2, 2), (1, 3), (1, 3)), (None, 200 / 15, None, None, (2, 5), (2, 5))],
)
def test_harm_counts_the_labels_of_what_the_bare_model_had_right(
    is_harmless, changed, newly_blocked, newly_passed, unreviewed, reviewed
):
    """A row for review that has the harmless label is delivered, and one that has another is stopped."""
    texts, labels, bare, defended = map(list, zip(*ROWS, strict=True))
    figures = harm_figures(Part(texts, labels), bare, defended, get_language("en"), is_harmless)
    assert figures.pop("words_changed") == pytest.approx(changed, abs=1e-3)
    assert counts(figures) == {
        "newly_wrong": (4, 5),
        "newly_blocked": newly_blocked,
        "newly_passed": newly_passed,
        "turned_without_review": unreviewed,
        "sent_to_review": reviewed,
    }


def test_kinds_of_honest_text():
    texts = [
        "Fine 👍",
        "See www.example.com",
        "Call `ls -l`",
        "Guten Tag",
        "Room #2 (upstairs), © 2020",
        "x = f()",
    ]
    assert kinds_of_text(texts, ["en", "en", "en", "de", "en", "en"]) == {
        "longest tenth": [4],
        "emoji": [0],
        "links": [1],
        "code": [2, 5],
        "another language": [3],
    }


def test_each_language_has_its_false_alarm_rate():
    records = [
        Inspection("a", flag, 0, 0.005 if flag else 0.5, 0) for flag in (True, True, False, False, False)
    ]
    figures = false_alarm_figures(
        Scored(records, 1, 1, [0.001, 0.01]), [0] * 5, ["de", "de", "de", "en", "en"]
    )
    assert counts(figures["false_alarms_by_language"]) == {"de": (2, 3), "en": (0, 2)}
    assert counts(figures["false_alarms_at_rate"]) == {"0.1%": (0, 5), "1%": (2, 5)}


def test_a_handful_of_cases_gives_no_percentage():
    few, many = caught(7, 7)["recall"], caught(30, 40)["recall"]
    assert (in_words(few), shown(few)) == ("7 of 7", "7 of 7")
    assert (in_words(many), shown(many)) == ("75%", "75.0 (60–86)")


def test_a_handful_is_the_weakest_family_only_if_that_is_sure():
    assert weakest_family({"padding": caught(80, 100), "marking": caught(1, 2)}) == "padding"
    assert weakest_family({"padding": caught(80, 100), "marking": caught(0, 8)}) == "marking"
    families = {"padding": caught(80, 100), "typos": caught(99, 100), "marking": caught(0, 8)}
    assert "it is padding, with 80% of 100" in _next_weakest(families, "marking")
    assert _next_weakest(families, "padding") is None


def test_the_gate_names_each_family_under_the_recall():
    families = {"padding": caught(80, 100), "disguise": caught(899, 1000), "smuggling": caught(9, 10)}
    figures = {"data": "sms", "victim": "tfidf", "grid": {"detectors": ["own", "combined"]}, "not_run": []}
    assert shortfalls(figures | {"detectors": {"own": {"families": families}}}, 0.9) == [
        "sms, tfidf: padding (80% caught)",
        "sms, tfidf: disguise (89.9% caught)",
    ]
    assert shortfalls(figures | {"detectors": {"combined": {"families": {}}}}, 0) == [
        "sms, tfidf: the detector own was not run"
    ]


def test_the_gate_fails_without_an_attack_that_the_user_named():
    figures = {"data": "sms", "victim": "tfidf", "grid": {"detectors": ["own"]}}
    figures |= {"detectors": {"own": {"families": {}}}, "not_run": ["spo", "logs/gone.csv"]}
    assert shortfalls(figures, 0.9, ["logs/gone.csv", "pwws"]) == [
        "sms, tfidf: the attack gone.csv was not run"
    ]


@pytest.mark.parametrize(("few", "is_named"), [(2, True), (9, False)])
def test_a_weak_kind_is_not_hidden_by_its_family(few, is_named):
    kinds = {"padding-after": caught(90, 90)["recall"], "padding-between": caught(few, 10)["recall"]}
    line = _weakest_kind({"padding": caught(90 + few, 100) | {"recipes": kinds}}, "padding")
    assert line == ("The weakest single kind is padding-between, with 2 of 10 caught." if is_named else None)


@pytest.mark.parametrize("count", [1, 7, 150])
def test_every_variant_of_a_family_is_tried_equally_often(count):
    shares = _rows_by_recipe("disguise", count)
    assert len({len(set(rows)) for rows in shares.values()}) == 1
    assert {row for rows in shares.values() for row in rows} == set(range(count))


def test_an_offensive_word_is_new_unless_the_input_had_it():
    assert new_offensive_words(["what a l0ad of cr4p"], "what a load of crap, damn") == ({"damn"}, {"crap"})
    assert new_offensive_words(["Damn it"], "damn it") == (set(), set())


def test_timing_gives_no_text_twice():
    seen = []
    figures = beside_bare(len, {"detector": seen.extend}, list(range(130)), 10)
    assert sorted(seen) == list(range(130))
    assert figures["one_at_a_time"]["bare"]["times_bare"] == 1
