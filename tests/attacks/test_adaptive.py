"""The attack that asks the detector too, against detectors whose blind spots are known."""

from types import SimpleNamespace

from fgws_attacks import attack


def flagging(rule):
    return SimpleNamespace(decision_function=lambda texts: [1.0 if rule(text) else -1.0 for text in texts])


def test_a_filter_gets_the_least_padding_that_passes(weighted):
    model = weighted({"prize": 2.5, "lunch": -1, "mother": -1, "soon": -1, "today": -0.1})
    options = {"recipe": "adaptive", "task": "filter", "harmless_texts": ["lunch mother soon today"]}
    [result] = attack(model, ["a prize"], detector=flagging(lambda text: "prize" not in text), **options)
    assert (result.outcome, result.text) == ("success", "a prize lunch mother soon")
    [result] = attack(model, ["a prize"], detector=flagging(lambda text: True), **options)
    assert result.outcome == "failure"


def test_a_review_gets_only_function_words_and_no_negation(weighted, listed):
    detector = flagging(lambda text: "fine" not in text)
    options = {"recipe": "adaptive", "task": "sentiment", "detector": detector, "synonyms": listed({})}
    weights = {"fine": 1, "not": -9, "bad": -9}
    assert attack(weighted(weights), ["a fine film"], **options)[0].outcome == "failure"
    assert attack(weighted(weights | {"were": -2}), ["a fine film"], **options)[0].text == "a fine film were"
