import json

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from fgws_detect import as_model
from fgws_detect.errors import InputError
from fgws_detect.text import Edit, apply_edits, as_rows

FRAME = pd.DataFrame(
    {
        "id": [1, 2, 3, 4],
        "body": ["win a prize", "see you", "win a prize", "call me"],
        "links": [3, 0, 0, 1],
        "area": ["030", "040", "030", "n/a"],
    }
)


@pytest.fixture(scope="module")
def pipeline():
    parts = (TfidfVectorizer(), "body"), ("passthrough", ["links"]), (OneHotEncoder(), ["area"])
    return make_pipeline(make_column_transformer(*parts), LogisticRegression()).fit(FRAME, [1, 0, 0, 1])


def test_the_other_columns_go_along_with_an_edited_text(pipeline):
    model = as_model(pipeline)
    assert (model.text_column, model.other_columns) == ("body", ("links", "area"))
    edited = [apply_edits(row, [Edit(0, 0, "me ")]) for row in as_rows(FRAME, model.text_column)]
    expected = pipeline.predict_proba(FRAME.assign(body="me " + FRAME.body))
    assert np.exp(model.log_probs(edited)) == pytest.approx(expected)


def test_the_cells_of_a_csv_file_are_read_as_in_training(pipeline):
    model = as_model(pipeline)
    rows = [model.row(record["body"], record) for record in FRAME.astype(str).to_dict("records")]
    assert np.exp(model.log_probs(rows)) == pytest.approx(pipeline.predict_proba(FRAME))


def test_a_text_without_its_row_is_refused(pipeline):
    with pytest.raises(InputError, match="also reads links, area"):
        as_model(pipeline).ask(["win a prize"])


def test_a_callable_over_a_frame_is_saved_with_an_example_row(pipeline):
    model = as_model(pipeline.predict_proba, text_column="body")
    model.ask(as_rows(FRAME, "body")[:1])
    again = as_model(pipeline.predict_proba, **json.loads(json.dumps(model.saved_options())))
    expected = pipeline.predict_proba(FRAME[:1].assign(body="call"))
    assert np.exp(again.log_probs(again.probe_texts(["call"]))) == pytest.approx(expected)


def test_a_label_beside_the_text_makes_no_pair():
    assert as_rows(pd.DataFrame({"label": ["spam"], "text": ["win"]})) == ["win"]
