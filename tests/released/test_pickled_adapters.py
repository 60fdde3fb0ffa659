"""Each kind of model adapter that a release could pickle still opens, and answers as it did."""

import pickle

import joblib
import numpy as np
import pytest
from released_models import FIXTURES, RELEASES

from fgws_detect import as_model

CASES = {
    f"{release} {name}": case
    for release in RELEASES
    for name, case in joblib.load(FIXTURES / release / "adapters.joblib").items()
}


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")
@pytest.mark.parametrize("name", CASES)
def test_a_pickled_adapter(name):
    case = CASES[name]
    opened = pickle.loads(case["pickle"])
    for model in (opened, pickle.loads(pickle.dumps(opened))):
        assert as_model(model) is model
        assert {name: getattr(model, name) for name in case["attributes"]} == case["attributes"]
        answers = model.ask(model.probe_texts(case["texts"]))
        assert answers.log_probs == pytest.approx(np.array(case["log_probs"]), abs=1e-5)
        assert model.visible(case["texts"][-1]) == case["visible"]
        if "predictions" in case:
            assert (model.predictions(answers), vars(model.limits)) == (case["predictions"], case["limits"])
