"""What users saved with release 4cff8d3 still opens, and answers as it did."""

import gzip
import json
import pickle
import pkgutil

import joblib
import numpy as np
import pytest
import released_inputs
from observe import answers
from released_inputs import FIXTURES

from fgws_detect import load

EXPECTED = json.loads(gzip.decompress((FIXTURES / "expected.json.gz").read_bytes()))
TEXTS = {**EXPECTED["texts"], "pairs": list(map(tuple, EXPECTED["texts"]["pairs"]))}

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")


def assert_answers_as_released(step, case):
    texts = TEXTS[case["texts"]]
    found = answers(step, texts)
    for name, expected in case["answers"].items():
        if name == "kept":
            assert found[name] == expected
            continue
        moved = {
            text: (before, now)
            for text, before, now in zip(texts, expected, found[name], strict=True)
            if not is_same(before, now)
        }
        assert not moved, f"{name} moved on {len(moved)} rows"


def is_same(before, now):
    if np.asarray(before).dtype.kind == "f":
        return now is not None and np.allclose(before, now, atol=2e-3, rtol=1e-3)
    return before == now


@pytest.mark.parametrize("name", EXPECTED["saved"])
def test_a_format_1_folder(name, tmp_path):
    case = EXPECTED["saved"][name]
    model = getattr(released_inputs, case["model"], str(FIXTURES / "network"))
    detector = load(FIXTURES / "saved" / name, model=model, precision="float32")
    assert_answers_as_released(detector, case)
    detector.save(tmp_path / "again")
    assert_answers_as_released(load(tmp_path / "again", model=model, precision="float32"), case)


@pytest.mark.parametrize("name", EXPECTED["pickles"])
def test_a_pickle(name):
    step = joblib.load(FIXTURES / f"pickles/{name}.joblib")
    assert_answers_as_released(step, EXPECTED["pickles"][name])
    assert_answers_as_released(pickle.loads(pickle.dumps(step)), EXPECTED["pickles"][name])
    assert set(step.get_params(deep=False)) <= set(dir(step))
    assert type(step).__name__ in repr(step)


def test_an_unpickled_detector_can_be_given_a_new_threshold_and_saved(tmp_path):
    detector = joblib.load(FIXTURES / "pickles/combined.joblib").reset_threshold(TEXTS["en"])
    detector.save(tmp_path / "guard")
    opened = load(tmp_path / "guard", model=released_inputs.review_model)
    assert opened.decision_function(TEXTS["en"]) == pytest.approx(detector.decision_function(TEXTS["en"]))


@pytest.mark.parametrize("name", json.loads((FIXTURES / "interface.json").read_bytes())["pickled_classes"])
def test_what_the_pickles_name_can_be_imported(name):
    assert callable(pkgutil.resolve_name(name))
