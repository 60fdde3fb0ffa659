import dataclasses
import inspect
import os
import subprocess
import sys
from itertools import count, islice

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fgws_attacks import attack
from fgws_attacks.api import attack_rows
from fgws_attacks.engine import ask, scheduler
from fgws_attacks.recipes import Recipe
from fgws_attacks.settings import Settings
from fgws_detect import as_model
from fgws_detect.errors import InputError
from fgws_detect.text import Edit, apply_edits

LIGHT = ["pwws", "random", "prioritized", "deepwordbug", "spo", "pso-wordnet", "hard-label"]
AWKWARD = [
    "A  good\tfilm,\r\nand a good cast. ",
    "good 👩‍👩‍👧 film cafe\u0301 \ud83d good",
    "<b class='good'>good</b> film at https://good.example/good or good@good.org",
    "GOOD FILM \x1b[31m\x00 فيلم جيد 好电影",
    "good [MASK] film [SEP] {0} %s \\1",
]


def three_classes(texts):
    return np.array([[2.0 * ("good" in t), 3.0 * ("fine" in t), 1.0 * ("nice" in t)] for t in texts]) - 5


@pytest.mark.parametrize("recipe", LIGHT)
def test_outcomes_agree_with_the_model(recipe, review_model, review_sample):
    results = attack(
        review_model, review_sample.texts[:12], review_sample.labels[:12], recipe, max_edits=0.25
    )
    assert [result.source_row for result in results] == list(range(12))
    assert any(result.edits for result in results)
    for result in results:
        assert result.text == apply_edits(result.original, result.edits)
        assert result.prediction == review_model.predict([result.text])[0]
        assert (result.outcome == "success") == (result.prediction != result.label)
        assert len(result.edits) <= max(2, len(result.original.split()) // 4)


@pytest.mark.parametrize("recipe", LIGHT)
@pytest.mark.parametrize("budget", [1, 2, 7])
def test_the_budget_holds(recipe, budget, weighted):
    model = weighted({"the": 9})
    text = "The good film has a big cast, a long story, a sad end and a loud score"
    (result,) = attack(model, [text], recipe=recipe, budget=budget)
    assert result.queries <= budget
    assert len(set(model.seen)) <= result.queries
    assert result.outcome in ("budget", "failure")


def test_running_out_is_told_from_failing(weighted):
    model = weighted({"the": 9})
    assert attack(model, ["the good film"], budget=3)[0].outcome == "budget"
    assert attack(model, ["the good film"])[0].outcome == "failure"


@pytest.mark.parametrize("recipe", ["pwws", "prioritized", "spo", "pso-wordnet"])
def test_a_target_is_reached_past_an_easier_class(recipe, listed):
    options = {"recipe": recipe, "synonyms": listed({"good": ["fine", "nice"]})}
    assert attack(three_classes, ["a good film"], **options)[0].text == "a fine film"
    assert attack(three_classes, ["a good film"], target=2, **options)[0].text == "a nice film"
    assert attack(three_classes, ["a good film"], target=0, **options)[0].outcome == "skipped"


@pytest.mark.parametrize("recipe", ["pwws", "spo", "pso-wordnet"])
def test_min_confidence_goes_past_the_boundary(recipe, weighted, listed):
    model = weighted({"good": 1, "fine": -0.5, "movie": -3})
    options = {"recipe": recipe, "synonyms": listed({"good": ["fine"], "film": ["movie"]})}
    assert len(attack(model, ["a good film"], **options)[0].edits) == 1
    (result,) = attack(model, ["a good film"], min_confidence=0.95, **options)
    assert (result.text, result.outcome) == ("a fine movie", "success")
    assert attack(model, ["a good film"], min_confidence=0.99, **options)[0].outcome == "failure"


@pytest.mark.parametrize("recipe", LIGHT)
def test_the_second_side_of_a_pair_is_its_own_field(recipe, weighted, listed):
    model = weighted({"good": 2, "it": -1})
    (result,) = attack(model, [("it is", "Good")], recipe=recipe, synonyms=listed({"good": ["fine"]}))
    assert (result.outcome, result.text[0]) == ("success", "it is")
    assert [(edit.start, edit.end, edit.field) for edit in result.edits] == [(0, 4, 1)]


@pytest.mark.parametrize("recipe", LIGHT)
def test_addresses_markup_and_protected_spans_stay(recipe, weighted):
    model = weighted({"good": 3, "film": -1})
    results = attack(model, AWKWARD, recipe=recipe, protect=["(?i)film"], task="sentiment")
    assert any(result.edits for result in results)
    for result in results:
        assert all(result.original[e.start : e.end].lower() != "film" for e in result.edits)
    for kept in ("<b class='good'>", "https://good.example/good", "good@good.org"):
        assert kept in results[2].text


def test_rows_that_cannot_be_attacked_say_why(weighted):
    results = attack(weighted({"good": 1}), [None, 7, "", "?!", "good " * 20_000, "good"], [1, 1, 0, 0, 1, 0])
    assert {result.outcome for result in results} == {"skipped"}
    for result, cause in zip(
        results, ["missing", "int", "no words", "no words", "too long", "wrong"], strict=True
    ):
        assert cause in result.reason


@pytest.mark.parametrize("recipe", LIGHT)
def test_a_long_text_is_attacked_where_it_matters(recipe, weighted, listed):
    text = "The plain story has a long road. " * 150 + "A superb end. " + "The plain story has a road. " * 150
    synonyms = listed(
        {"superb": ["fine"], "story": ["tale", "yarn"], "road": ["way", "path"], "plain": ["bare"]}
    )
    (result,) = attack(
        weighted({"superb": 2, "end": -1}), [text], recipe=recipe, synonyms=synonyms, budget=200
    )
    assert result.queries <= 200
    assert result.outcome == "success" or recipe in ("random", "prioritized")


def test_rows_are_read_only_as_they_are_needed(weighted):
    numbers = count()
    rows = ((number, "a good film", None) for number in numbers)
    results = attack_rows(as_model(weighted({"good": 1})), rows, "random", Settings(parallel=4))
    assert len(list(islice(results, 400))) == 400
    assert next(numbers) < 450


def test_helpers_are_served_for_many_examples_at_once(weighted):
    calls = []

    def lengths(texts):
        calls.append(texts)
        return list(map(len, texts))

    def search(example):
        assert (yield from ask(lengths, [example.text])) == [len(example.text)]
        return example.start

    attack(weighted({}), ["a", "bb", "ccc"], recipe=Recipe("test", "", lambda *_: search))
    assert calls == [["a", "bb", "ccc"]]


def test_a_search_does_not_grade_its_own_work(weighted, run_search):
    def boast(example):
        (trial,) = yield from example.evaluate([(Edit(0, 1, "one"),)])
        yield from example.evaluate([trial.edits])
        return trial._replace(success=True)

    result = run_search(boast, weighted({"good": 1}), "a good film")
    assert (result.outcome, result.queries, result.cache_hits) == ("failure", 2, 1)


@pytest.mark.parametrize("recipe", ["random", "deepwordbug", "pso-wordnet"])
def test_a_row_depends_on_the_seed_and_not_on_the_batch(recipe, review_model, review_sample):
    def texts(**options):
        return [r.text for r in attack(review_model, review_sample.texts[:20], recipe=recipe, **options)]

    assert texts(seed=1) == texts(seed=1, parallel=1) != texts(seed=2)


def test_the_hash_seed_changes_nothing():
    script = f"""
import zlib
from fgws_attacks import attack
model = lambda texts: [0.2 + zlib.crc32(text.encode()) % 1000 / 3000 for text in texts]
for recipe in {LIGHT}:
    print(attack(model, ["A good story of two old friends", "The long film wastes a fine cast"], recipe=recipe))
"""
    command = [sys.executable, "-c", script]
    runs = [
        subprocess.Popen(command, env=os.environ | {"PYTHONHASHSEED": s}, stdout=subprocess.PIPE)
        for s in "12"
    ]
    first, second = (run.communicate()[0] for run in runs)
    assert first == second
    assert b"Edit(" in first


@settings(max_examples=40)
@given(
    st.lists(
        st.sampled_from(["good", "a", "An", "film", "not", "look", "at"]) | st.text(max_size=4), max_size=8
    ),
    st.sampled_from(LIGHT),
)
def test_any_text_gives_edits_that_rebuild_the_result(words, recipe):
    text = " ".join(words)
    (result,) = attack(lambda texts: [0.4 + len(t) % 7 / 30 for t in texts], [text], recipe=recipe, budget=60)
    assert result.text == apply_edits(text, result.edits)
    assert result.text.split().count("not") == text.split().count("not")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"recipe": "nope"}, "unknown recipe"),
        ({"target": "nope"}, "unknown label"),
        ({"protect": ["("]}, "no regular expression"),
        ({"substitutes": "near"}, "wide, close, fitting or unfiltered"),
        ({"task": "spam"}, "auto, sentiment, filter, topic or other"),
        ({"language": "de"}, "no synonyms ship for the language de.*--thesaurus"),
        ({"labels": [1, 1]}, "1 texts but 2 labels"),
        ({"recipe": "clare", "language": "zh"}, "language en only"),
        ({"recipe": "textbugger-white"}, "needs the model's gradients"),
        ({"recipe": "pso", "hownet": "nowhere"}, "OpenHowNet.download.*--hownet"),
        ({"recipe": "spo", "hownet": "nowhere"}, "no HowNet data in nowhere"),
        ({"recipe": "sea", "translators": ["one"]}, "OUT,BACK"),
    ],
)
def test_bad_options_are_named(options, message, weighted):
    with pytest.raises(InputError, match=message):
        attack(weighted({"good": 1}), ["good"], **options)


def test_overlapping_the_model_with_the_searches_changes_no_result(review_model, review_sample):
    elsewhere = as_model(review_model)
    elsewhere.device = "another"
    texts = review_sample.texts[:20]
    assert attack(elsewhere, texts) == attack(review_model, texts)


def test_attack_shows_and_describes_every_setting():
    parameters = inspect.signature(attack).parameters
    for setting in dataclasses.fields(Settings):
        assert parameters[setting.name].default == setting.default
        assert f"\n{setting.name} : " in inspect.getdoc(attack)


def test_a_request_larger_than_a_batch_is_scored_in_parts(weighted, run_search, monkeypatch):
    monkeypatch.setattr(scheduler, "_CHARACTERS_AT_ONCE", 30)

    def search(example):
        trials = yield from example.evaluate([(Edit(2, 6, f"w{i}"),) for i in range(20)])
        assert [trial.success for trial in trials] == [i == 13 for i in range(20)]
        return trials[13]

    result = run_search(search, weighted({"film": 1, "w13": -2}), "a good film")
    assert (result.text, result.queries) == ("a w13 film", 21)
