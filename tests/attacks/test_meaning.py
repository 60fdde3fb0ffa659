import pytest

from fgws_attacks import attack
from fgws_attacks.constraints.meaning import conform
from fgws_attacks.engine.task import RULES_BY_TASK
from fgws_attacks.searches.sentences import sentences
from fgws_attacks.transformations.entities import foreign_names
from fgws_attacks.transformations.paraphrases import keeps_polarity
from fgws_attacks.transformations.synonyms import Senses
from fgws_detect.languages.english.wordnet import shipped_wordnet


@pytest.mark.parametrize(
    ("word", "tag", "candidate", "expected"),
    [
        ("films", "NNS", "movie", "movies"),
        ("began", "VBD", "start", "started"),
        ("good", "JJ", "excellent", "excellent"),
        ("entertaining", "VBG", "amusing", "amusing"),
        ("good", "JJ", "bad", None),
        ("effective", "JJ", "harmful", None),
        ("lacks", "VBZ", "possesses", None),
        ("loss", "NN", "victory", None),
        ("poor", "JJ", "lavish", None),
        ("slow", "JJ", "fast", None),
        ("slow", "JJ", "quick", None),
        ("predictable", "JJ", "unpredictable", None),
        ("delivers", "VBZ", "fails", None),
        ("really", "RB", "hardly", None),
        ("film", "NN", "films", None),
        ("film", "NN", "quickly", None),
        ("pretentious", "JJ", "precarious", None),
        ("dull", "JJ", "dulles", None),
    ],
)
@pytest.mark.parametrize("close", [False, True])
def test_substitutes_keep_class_inflection_and_polarity(word, tag, candidate, expected, close):
    assert conform(candidate, word, tag, close=close) == expected


def test_close_substitutes_may_not_drop_a_verdict():
    assert conform("wooden", "awful", "JJ", close=False) == "wooden"
    assert conform("wooden", "awful", "JJ", close=True) is None


def test_common_senses_leave_out_the_far_fetched():
    assert "money plant" in shipped_wordnet().synonyms("honesty", "NOUN")
    common = Senses(shipped_wordnet(), RULES_BY_TASK["sentiment"], close=True)
    assert "money plant" not in common.synonyms("honesty", "NOUN")
    assert "movie" in common.synonyms("film", "NOUN")


def test_articles_agree_and_negations_stay_out(weighted, listed):
    model = weighted({"film": 1, "excellent": -2, "not": -9})
    (result,) = attack(model, ["A good film"], synonyms=listed({"good": ["not bad", "excellent"]}))
    assert result.text == "An excellent film"


@pytest.mark.parametrize(
    ("paraphrase", "same"),
    [
        ("The movie is not good at 90 minutes", True),
        ("The film isn't great at 90 minutes", True),
        ("The film is good at 90 minutes", False),
        ("The film is not bad at 90 minutes", False),
        ("The film is not at 90 minutes", False),
        ("The film is not good at 80 minutes", False),
    ],
)
def test_a_paraphrase_keeps_negations_numbers_and_verdicts(paraphrase, same):
    assert keeps_polarity("The film is not good at 90 minutes", paraphrase) == same


def test_sentences_are_spans():
    text = ' One. "Two!" Three<br /><br />Four\n'
    assert [text[s.start : s.end] for s in sentences(text)] == ["One.", '"Two!"', "Three", "Four"]


def test_a_name_is_swapped_for_the_commonest_that_its_class_never_has():
    mentions = [(0, "LOC", "Rome"), *[(1, "LOC", "Rome")] * 3, *[(1, "LOC", "Oslo")] * 2, (1, "LOC", "Bern")]
    assert foreign_names(mentions, 2) == {(0, "LOC"): "Oslo"}


@pytest.mark.parametrize(("substitutes", "outcome"), [("wide", "failure"), ("unfiltered", "success")])
def test_a_synonym_that_turns_the_verdict_is_offered_only_unfiltered(substitutes, outcome):
    (result,) = attack(
        lambda texts: [0.1 if "awful" in text else 0.9 for text in texts],
        ["It is amazing"],
        substitutes=substitutes,
    )
    assert result.outcome == outcome
