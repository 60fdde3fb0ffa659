"""The recipes with their real helper models."""

import json

import pytest

from fgws_attacks import attack, resources
from fgws_attacks.engine.size import changed_words
from fgws_attacks.recipes import Recipe
from fgws_attacks.settings import Settings
from fgws_attacks.transformations.paraphrases import LEAST_LOG_SCORE, Paraphraser, Rewrite
from fgws_detect.languages import get_language
from fgws_detect.lexicons import neighbors
from fgws_detect.text import Edit, apply_edits

TEXTS = [
    "The story is good, and the film is not long.",
    ("A big house", "The good story is at https://good.example/story"),
    "GOOD STORY\r\n\ud83d 👩‍👩‍👧 <mask> [MASK] cafe\u0301\x00",
]
SMALL_T5S = ["google-t5/t5-small,google/flan-t5-small,German"]


@pytest.fixture(autouse=True, scope="module")
def small_vocabulary():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(neighbors, "COMMON_WORDS", 3000)
        yield
    resources._word_space.cache_clear()


@pytest.mark.parametrize("recipe", ["spof", "textfooler", "genetic", "bert-attack", "clare", "textbugger"])
def test_recipes_fool_a_model_and_spare_the_rest(recipe, weighted):
    model = weighted({"good": 1, "story": 1, "is": -0.6, "mask": -0.3})
    results = attack(
        model, TEXTS, recipe=recipe, target=0, max_edits=0.25, masked_lm="distilbert/distilroberta-base"
    )
    assert results[0].outcome == "success"
    assert " not " in results[0].text
    assert results[1].text[1].endswith(" https://good.example/story")
    assert results[2].text.count("\ud83d 👩‍👩‍👧 <mask> [MASK] ") == 1
    for result in results:
        assert result.text == apply_edits(result.original, result.edits)
        assert changed_words(result.original, result.edits, get_language("en")) <= 2


def test_the_users_own_neighbours_are_used(weighted, tmp_path):
    path = tmp_path / "neighbours.json"
    path.write_text(json.dumps({"good": ["bad", "splendid"]}))
    model = weighted({"story": 1, "splendid": -2, "bad": -9})
    (result,) = attack(model, [TEXTS[0]], recipe="textfooler", neighbors=str(path))
    assert result.text == "The story is splendid, and the film is not long."


def test_gradients_lead_to_the_word_that_matters(distilbert_model):
    (result,) = attack(distilbert_model, ["The film about the river is a dud."], recipe="textbugger-white")
    assert (result.outcome, result.gradient_calls) == ("success", 1)
    assert "dud" not in result.text


@pytest.mark.parametrize("recipe", ["pwws", "spo"])
def test_names_are_swapped_on_request(recipe, weighted, listed):
    model = weighted({"york": 1, "paris": -1})
    corpus = ["We flew to Paris.", "We flew to New York."], [0, 1]
    options = {"recipe": recipe, "synonyms": listed({})}
    assert attack(model, ["She lives in New York now."], **options)[0].outcome == "failure"
    (result,) = attack(model, ["She lives in New York now."], entities=corpus, **options)
    assert result.text == "She lives in Paris now."


def test_sea_finds_a_paraphrase_by_real_translation(weighted):
    model = weighted({"movie": 2, "the": -1})
    (result,) = attack(model, ["The movie is very long."], recipe="sea", translators=SMALL_T5S)
    assert (result.outcome, result.text) == ("success", "The film is very long.")


def test_the_semantic_score_tells_a_paraphrase_from_word_salad():
    paraphraser = Paraphraser.from_settings(Settings(translators=SMALL_T5S))
    text = "The movie is very long."
    (pivots,) = paraphraser.round_trip.pivots([text])
    others = [text, "The film is very long.", "The movie long very is.", "The movie is very short."]
    same, close, salad, opposite = paraphraser.log_scores([Rewrite(text, pivots, other) for other in others])
    assert same == 0 >= close > LEAST_LOG_SCORE > max(salad, opposite)


@pytest.mark.parametrize(("word", "outcome"), [("movie", "success"), ("membrane", "failure")])
@pytest.mark.parametrize("precision", ["auto", "bfloat16"])
def test_a_fitting_substitute_is_kept_and_one_of_another_sense_is_not(word, outcome, precision):
    def search(example):
        (trial,) = yield from example.evaluate([(Edit(15, 19, word),)])
        return trial

    recipe = Recipe("swap", "One swap", lambda model, settings: search)
    options = {"substitutes": "fitting", "causal_lm": "distilbert/distilgpt2", "task": "other"}
    options["precision"] = precision
    text = "We watched the film at the cinema last night."
    (result,) = attack(
        lambda texts: [0.9 - 0.8 * ("film" not in t) for t in texts], [text], recipe=recipe, **options
    )
    assert (result.outcome, result.queries) == (outcome, 2)
