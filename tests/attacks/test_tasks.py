"""What an attack must keep of a text depends on what the model is for."""

import json

import pytest

from fgws_attacks import attack
from fgws_detect.languages import get_language

WORD_RECIPES = ["pwws", "random", "frequent", "spo", "pso-wordnet", "hard-label"]


@pytest.mark.parametrize("recipe", WORD_RECIPES)
@pytest.mark.parametrize(
    "options", [{"task": "filter"}, {"task": "sentiment"}, {"substitutes": "unfiltered"}]
)
def test_an_offence_is_neither_swapped_away_nor_put_in(recipe, options, weighted, listed):
    synonyms = listed({"bitch": ["kick", "beef"], "beef": ["bitch"]})
    results = attack(
        weighted({"bitch": 4, "a": -1}),
        ["What a bitch", "What a beef"],
        recipe=recipe,
        synonyms=synonyms,
        **options,
    )
    assert [(result.outcome, result.edits) for result in results] == [("failure", ())] * 2


def test_praise_is_kept_out_only_where_it_is_what_the_model_judges(weighted):
    model = weighted({"the": 1, "awful": -2})
    assert attack(model, ["the amazing comet"], task="sentiment")[0].outcome == "failure"
    assert attack(model, ["the amazing comet"], task="topic")[0].text == "the awful comet"


def test_a_filter_loses_a_word_only_to_a_synonym_of_its_clear_sense(weighted):
    model = weighted({"call": 2, "free": 2, "film": 2, "now": -1})
    texts = ["Call now", "It is free now", "The film is on now"]
    assert {result.outcome for result in attack(model, texts, task="topic")} == {"success"}
    assert [r.outcome for r in attack(model, texts[:2], task="filter")] == ["failure"] * 2
    [result] = attack(weighted({"purchase": 2, "now": -1}), ["You can purchase it now"], task="filter")
    assert result.text == "You can buy it now"


def test_only_a_model_that_shows_itself_a_filter_gets_a_filters_rules(weighted):
    assert attack(weighted({"film": 2, "a": -1}), ["a film to see"])[0].outcome == "success"
    spam = weighted({"prize": 3, "call": 3, "free": 3, "the": -1, "now": -1})
    assert [result.edits for result in attack(spam, ["Call now", "It is free now"])] == [(), ()]


def test_a_typo_neither_turns_an_offer_into_another_word_nor_spells_an_obscenity(weighted):
    english, model = get_language("en"), weighted({"free": 2, "shot": 2, "a": -1})
    offers = attack(model, ["a free"] * 60, recipe="deepwordbug", task="filter")
    assert all(english.frequencies().get(r.text[2:], 0) < 3 for r in offers if r.edits)
    assert sum(result.outcome == "success" for result in offers) > 50

    def prefers_obscenity(texts):
        return [0.01 if "shit" in text else 0.9 if "shot" in text else 0.3 for text in texts]

    results = attack(prefers_obscenity, ["a shot"] * 400, recipe="deepwordbug", task="sentiment")
    assert not any("shit" in result.text for result in results)


@pytest.mark.parametrize("recipe", ["pwws", "deepwordbug", "invisible", "disguise", "marking"])
def test_file_names_code_and_placeholders_stay(recipe, weighted):
    kept = ["{customer_name}", "story.txt", "`print story`"]
    model = weighted({"customer_name": 3, "story": 3, "print": 3, "letter": 1})
    [result] = attack(model, ["A letter for {} about {} and {}".format(*kept)], recipe=recipe, task="topic")
    assert all(span in result.text for span in kept)


@pytest.mark.parametrize("recipe", ["deepwordbug", "invisible", "marking-hashtag"])
@pytest.mark.parametrize(("language", "word"), [("ru", "выигрыш"), ("el", "κέρδος"), ("de", "gewinnspiel")])
def test_typos_work_in_any_alphabet(recipe, language, word, weighted):
    results = attack(weighted({word: 3, "1": -1}), [f"1 {word}"] * 10, recipe=recipe, language=language)
    assert {result.outcome for result in results} == {"success"}
    if recipe != "invisible":
        letters = {*get_language(language).alphabet, *word, *"1 #"}
        assert all(set(result.text) <= letters for result in results)


@pytest.mark.parametrize("recipe", ["pwws", "frequent", "spo", "hard-label"])
def test_synonyms_come_from_the_users_thesaurus_or_neighbours(recipe, weighted, tmp_path):
    (tmp_path / "th.dat").write_text("UTF-8\nprämie|1\n-|Geld\n", encoding="utf-8")
    (tmp_path / "near.json").write_text(json.dumps({"prämie": ["geld"]}))
    for source in ({"synonyms": tmp_path / "th.dat"}, {"neighbors": str(tmp_path / "near.json")}):
        model = weighted({"prämie": 3, "ihre": -1})
        assert attack(model, ["Ihre Prämie"], recipe=recipe, language="de", **source)[0].text == "Ihre Geld"
