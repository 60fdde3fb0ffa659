import numpy as np
import pytest

from fgws_detect import as_model
from fgws_detect.models.task import PROBE_QUERIES, infer_task


def counting(weights, bias=0.0):
    def log_odds(text):
        return bias + sum(weight for word, weight in weights.items() if word in text)

    return lambda texts: [1 / (1 + np.exp(-log_odds(text))) for text in texts]


def labels_of(model):
    return as_model(lambda texts: [int(p > 0.5) for p in model(texts)], classes=[0, 1])


BLAME = dict.fromkeys(["bad", "poor", "boring", "sad", "worst"], 2)


def test_a_model_is_asked_once(review_model):
    model = as_model(review_model)
    assert infer_task(model) == infer_task(model) == "sentiment"
    assert model.queries == PROBE_QUERIES


@pytest.mark.parametrize("adapt", [as_model, labels_of])
def test_an_abuse_filter_that_dislikes_blame_is_no_sentiment_model(adapt):
    assert infer_task(adapt(counting(BLAME, -2))) == "sentiment"
    assert infer_task(adapt(counting(BLAME | {"bitch": 5}, -2))) == "filter"
    assert infer_task(adapt(counting({"prize": 5}, -2))) == "filter"


def test_the_model_is_asked_in_its_language():
    model = labels_of(counting({"schlecht": 3, "traurig": 3, "langweilig": 3}, -1))
    assert infer_task(model, language="de") == infer_task(model, language="auto:de,en") == "sentiment"
    assert infer_task(model) == infer_task(model, language="sw") == "filter"


def test_classes_that_name_a_harm_settle_it():
    assert infer_task(as_model(counting(BLAME, -2), classes=["ok", "Toxic"])) == "filter"


def test_of_many_classes_a_filter_gives_one_to_all_harmless_text():
    def by_word(*words):
        return as_model(lambda texts: [[3.0 * (word in text) - 1 for word in words] for text in texts])

    assert infer_task(by_word("game", "bank", "peace", "computer")) == "topic"
    assert infer_task(by_word("", "kill", "prize", "password")) == "filter"


def test_a_model_of_pairs_is_asked_about_pairs():
    model = counting(BLAME, -2)
    assert infer_task(as_model(lambda pairs: model([b for _, b in pairs])), like=("a", "b")) == "sentiment"
