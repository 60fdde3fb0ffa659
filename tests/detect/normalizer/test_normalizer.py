import json
import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import config_context
from sklearn.base import clone
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from fgws_detect import SpellingCorrector, TextNormalizer
from fgws_detect.errors import InputError
from fgws_detect.text import apply_edits
from fgws_detect.text.corrections import Correction, compose, fix

PIECES = [
    *"abdeiost AIB.-*@$!01'\n", "bad", "film", "wonder", "ful", "terible", "sooo", " ", " ", "b a d", "the",
    "\u200b", "\u200d", "\u202e", "\u202c", "\ufe0f", "\u0336", "\u0301", "\x08", "е", "о", "ж", "α", "ｇ", "！",
    "𝐛", "ᴀ", "İ", "ß", "👍", "م", "<b>", "http://x.org/", "好", "吃", "體", "乾", "著", "真地", "今夭", "，", "zd",
]  # fmt: skip
TEXTS = st.lists(st.sampled_from(PIECES), max_size=14).map("".join) | st.text(max_size=20)
NORMALIZERS = [TextNormalizer(), SpellingCorrector(), TextNormalizer("zh")]


@pytest.mark.parametrize("normalizer", NORMALIZERS, ids=repr)
@settings(derandomize=True, deadline=None, max_examples=120)
@given(text=TEXTS)
def test_edits_lead_to_a_result_that_is_final(normalizer, text):
    [result] = normalizer.explain([text])
    assert apply_edits(text, result.edits) == result.normalized
    assert list(result.corrections) == sorted(result.corrections)
    assert normalizer.explain([result.normalized])[0].corrections == ()


@st.composite
def corrections_on(draw, text):
    cuts = sorted(draw(st.lists(st.integers(0, len(text)), max_size=6)))
    spans = [span for span in zip(cuts[::2], cuts[1::2], strict=False) if span[0] < span[1]]
    return [fix(span, draw(st.text("XYZ", max_size=3)), "step") for span in spans]


@settings(derandomize=True, max_examples=100)
@given(data=st.data())
def test_composed_corrections_do_the_work_of_each_round(data):
    text = original = "abcdefghij"
    composed = []
    for _ in range(3):
        later = data.draw(corrections_on(text))
        composed = compose(composed, later, text)
        text = apply_edits(text, [correction.edit for correction in later])
    assert apply_edits(original, [correction.edit for correction in composed]) == text


def test_corrections_refer_to_the_original_text_and_its_side_of_a_pair():
    [result] = TextNormalizer().explain([("so\u200b dull", "a w0n\u200bderful flim")])
    assert result.normalized == ("so dull", "a wonderful film")
    assert result.corrections == (
        Correction(2, 3, "", 0, "invisible"),
        Correction(2, 12, "wonderful", 1, "invisible"),
        Correction(13, 17, "film", 1, "spelling"),
    )


def test_context_chooses_between_repairs():
    fixed = SpellingCorrector().transform(["a cup of hot watre", "the wnd of the day", "bread wnd butter"])
    assert fixed == ["a cup of hot water", "the end of the day", "bread and butter"]


def test_fit_keeps_your_words_and_corrects_towards_them():
    texts = ["open the dashbord", "restart zorblatt", "restart zorblat"]
    assert SpellingCorrector().transform(texts) == ["open the dashboard", *texts[1:]]
    fitted = SpellingCorrector().fit([f"our dashbord runs zorblatt {n}" for n in range(3)])
    assert fitted.transform(texts) == ["open the dashbord", "restart zorblatt", "restart zorblatt"]


def test_fit_does_not_learn_disguises_or_common_slips():
    texts = [f"a terrible day {n}" for n in range(60)] + [
        f"a terible, b0ring, slooow day {n}" for n in range(3)
    ]
    assert TextNormalizer().fit_transform(texts)[-1] == "a terrible, boring, slow day 2"


def test_allowed_words_stay_whatever_the_step():
    text = "Fr33dom by t.a.t.u on mоdern dashbord wonder ful"
    assert TextNormalizer(allow=["fr33dom", "t.a.t.u", "mоdern", "Dashbord", "ful"]).transform([text]) == [
        text
    ]


def test_the_vocabulary_survives_json_pickle_and_clone():
    fitted = TextNormalizer().fit(["our dashbord", "my dashbord", "a dashbord"])
    fitted.transform(["warm up"])
    restored = TextNormalizer(vocabulary=json.loads(json.dumps(fitted.vocabulary_)))
    assert len(pickle.dumps(fitted)) < 1000
    for normalizer in (restored, clone(restored).fit(["other"]), pickle.loads(pickle.dumps(fitted))):
        assert normalizer.transform(["a g00d dashbord"]) == ["a good dashbord"]
    assert clone(fitted).transform(["a g00d dashbord"]) == ["a good dashboard"]


def test_changed_parameters_take_effect():
    normalizer = TextNormalizer()
    assert normalizer.transform(["so terible"]) == ["so terrible"]
    assert normalizer.set_params(allow=["terible"]).transform(["so terible"]) == ["so terible"]


@pytest.mark.parametrize(
    "container", [list, np.array, pd.Series, lambda texts: pd.DataFrame({"text": texts})]
)
def test_it_leads_a_pipeline(container):
    pipeline = make_pipeline(TextNormalizer(), CountVectorizer(), LogisticRegression())
    with config_context(transform_output="pandas"):
        pipeline.fit(container(["good film", "awful film"]), [1, 0])
    assert pipeline.predict(container(["g00d film", "a w f u l film"])).tolist() == [1, 0]


@pytest.mark.parametrize(
    ("options", "rows", "message"),
    [
        ({"language": "xx"}, ["a"], "unknown language"),
        ({"steps": ["speling"]}, ["a"], "steps must be"),
        ({"steps": "spelling"}, ["a"], "steps must be"),
        ({"allow": "word"}, ["a"], "allow must be"),
        ({"sensitive": "word"}, ["a"], "sensitive must be"),
        ({"vocabulary": ["word"]}, ["a"], "vocabulary must"),
        ({}, ["a", None], "row 1: the text is missing"),
        ({}, "one string", "not one str"),
    ],
)
def test_bad_input_is_named(options, rows, message):
    with pytest.raises(InputError, match=message):
        TextNormalizer(**options).transform(rows)


@pytest.mark.parametrize(
    ("language", "unit", "restored"),
    [("en", "a dull f1lm. ", "a dull film. "), ("zh", "今夭服务太度很好，", "今天服务态度很好，")],
)
def test_a_long_text_is_repaired_throughout(language, unit, restored):
    assert TextNormalizer(language).transform([unit * 900]) == [restored * 900]


@pytest.mark.parametrize("normalizer", NORMALIZERS, ids=repr)
def test_half_a_surrogate_pair_is_carried_through(normalizer):
    text = "好\ud83d fine \udc00"
    assert normalizer.transform([text]) == [text]


def test_a_conversion_is_no_evidence_unless_a_disguise_lies_in_the_same_place():
    earlier = [fix((0, 1), "A", "script", is_evidence=False), fix((2, 3), "C", "script", is_evidence=False)]
    composed = compose(earlier, [fix((2, 3), "X", "disguise")], "AbC")
    assert [(c.step, c.is_evidence) for c in composed] == [("script", False), ("disguise", True)]
    assert not pickle.loads(pickle.dumps(composed[0]._replace(field=1))).is_evidence
