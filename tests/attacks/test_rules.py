import json

import joblib
import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline

from fgws_attacks.rules.mining import Finding, select
from fgws_attacks.rules.proposal import propose
from fgws_attacks.rules.rule import Rule, read_rules, tokenize
from fgws_attacks.transformations.paraphrases import TOKEN, differences
from fgws_detect.cli.main import main
from fgws_detect.errors import InputError
from fgws_detect.text import Edit, apply_edits

SENTENCES = st.lists(st.sampled_from(["a", "film", "it's", ",", ".", " ", "  "]), max_size=8).map(" ".join)


@pytest.fixture
def model(tmp_path):
    """Calls every movie good and every film bad."""
    pipeline = make_pipeline(CountVectorizer(), MultinomialNB()).fit(["movie", "film"], ["good", "bad"])
    return joblib.dump(pipeline, tmp_path / "model.joblib")[0]


@given(SENTENCES, SENTENCES)
def test_differences_rebuild_the_paraphrase(original, paraphrase):
    assert TOKEN.findall(apply_edits(original, differences(original, paraphrase))) == TOKEN.findall(
        paraphrase
    )


@pytest.mark.parametrize(
    ("rule", "text", "expected"),
    [
        ("what NOUN -> which NOUN", "What color is it?", "Which color is it?"),
        ("movie → film", "A  Movie, a movie", "A  Film, a movie"),
        ("movie → film", "See https://a.example/movie", "See https://a.example/movie"),
        ("ADJ and ADJ → ADJ , ADJ", "a big and happy dog", "a big, happy dog"),
        ("it's → it is", "Yes, it’s late", "Yes, it is late"),
        ("really →", "It is really long", "It is long"),
        (", → and", "long, slow", "long and slow"),
        ("movie → film", ("a book", "a movie"), ("a book", "a film")),
        ("book a → novel a", ("a book", "a movie"), ("a book", "a movie")),
    ],
)
def test_a_rule_rewrites_its_first_match(rule, text, expected):
    assert apply_edits(text, Rule.parse(rule).edits(text, tokenize(text))) == expected


def test_an_adversary_proposes_rules_with_context_and_tags():
    text, edits = "What color is it", (Edit(0, 4, "Which"),)
    rules = propose(text, edits)
    assert set(map(str, rules)) == {
        "what → which",
        "what color → which color",
        "what NOUN → which NOUN",
        "what NN → which NN",
    }
    for rule in rules:
        assert Rule.parse(str(rule)) == rule
        assert rule.edits(text, tokenize(text)) == edits


def test_selection_passes_over_a_redundant_rule():
    flips = {"a": {0: 1, 1: 1, 2: 1}, "b": {0: 1, 1: 1}, "c": {2: 1, 3: 0.5}}
    findings = [Finding(Rule((word,), ()), 9, found, ("", ())) for word, found in flips.items()]
    assert [finding.rule.left for finding in select(findings, 10)] == [("a",), ("c",)]


def test_a_rule_file_may_come_from_any_editor(tmp_path):
    path = tmp_path / "rules.txt"
    path.write_bytes("\ufeff# mine\r\n\r\nMovie -> film\t# why\r\nfilm → movie # so\r\n".encode())
    assert list(map(str, read_rules(str(path)))) == ["movie → film", "film → movie"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no rules"),
        ("a → b\nmovie film", "line 2 .* one arrow"),
        ("a → NOUN", "no NOUN before"),
        ("→ a", "nothing"),
    ],
)
def test_a_bad_rule_file_is_explained(content, message, tmp_path):
    (tmp_path / "rules.txt").write_text(content, encoding="utf-8")
    with pytest.raises(InputError, match=message):
        read_rules(str(tmp_path / "rules.txt"))


def test_rules_are_mined_and_then_test_a_model(model, tmp_path):
    texts = [
        "The movie is very long.",
        "We saw the movie on a rainy day in town.",
        "This movie has two parts.",
        "Hi",
    ]
    source, rules, out = tmp_path / "in.jsonl", tmp_path / "rules.txt", tmp_path / "out.jsonl"
    source.write_text("".join(json.dumps({"text": text, "id": i}) + "\n" for i, text in enumerate(texts)))
    translator = "google-t5/t5-small,google/flan-t5-small,German"
    arguments = [
        "mine",
        source,
        "--model",
        model,
        "--out",
        rules,
        "--paraphrase",
        1,
        "--translator",
        translator,
    ]
    mined = CliRunner().invoke(main, ["rules", *map(str, arguments)])
    assert mined.exit_code == 0, mined.output
    assert rules.read_text(encoding="utf-8") == "movie → film  # flips 3 of the 3 texts that it applies to\n"
    assert "[movie → film]" in mined.stderr

    arguments = ["apply", source, "--rules", rules, "--out", out, "--model", model]
    applied = CliRunner().invoke(main, ["rules", *map(str, arguments)])
    assert "flipped the prediction of 3 of 4 rows" in applied.stderr
    assert json.loads(out.read_text(encoding="utf-8").splitlines()[2]) == {
        "text": "This film has two parts.",
        "id": 2,
        "fgws_source_row": 2,
        "fgws_rule": "movie → film",
        "fgws_original_prediction": "good",
        "fgws_prediction": "bad",
        "fgws_flipped": True,
    }
