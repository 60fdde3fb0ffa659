"""`invisible` and `chinese`, against small models whose weak points are known."""

from itertools import combinations

import numpy as np
import pytest

from fgws_attacks import attack
from fgws_attacks.searches.attention import Attention
from fgws_attacks.transformations.chinese_disguises import KINDS, Place
from fgws_detect import TextNormalizer, as_model
from fgws_detect.errors import InputError
from fgws_detect.text import Word


def weighing(weights, bias):
    """A classifier whose log-odds of class 1 are `bias` plus the weight of each phrase that it finds."""

    def model(texts):
        joined = ["|".join(text) if isinstance(text, tuple) else text for text in texts]
        odds = np.array([bias + sum(w for phrase, w in weights.items() if phrase in text) for text in joined])
        positive = 1 / (1 + np.exp(-odds))
        return np.stack([1 - positive, positive], axis=1)

    return model


def test_invisible_changes_the_word_that_matters_and_the_normaliser_changes_it_back():
    text = "The story is wonderful, says https://example.com/story"
    [result] = attack(weighing({"wonderful": 3, "story": 0.5}, -1), [text], recipe="invisible")
    assert result.outcome == "success"
    assert [text[edit.start : edit.end] for edit in result.edits] == ["wonderful"]
    assert TextNormalizer().transform([result.text]) == [text]


def test_invisible_finds_that_distilbert_drops_zero_width_characters(distilbert_model):
    [result] = attack(distilbert_model, ["A long film, but a charming one."], recipe="invisible")
    assert result.outcome == "success"
    assert all(edit.replacement.isalpha() for edit in result.edits)


@pytest.mark.parametrize(
    ("kind", "word", "index", "expected", "excluded"),
    [
        ("homophones", "银行", 1, "航", "形"),
        ("homophones", "不行", 1, "形", "航"),
        ("homophones", "美味", 0, "每", "没"),
        ("glyphs", "今天", 1, "夭", "无"),
        ("traditional", "头发", 1, "髮", "發"),
        ("traditional", "发现", 0, "發", "髮"),
        ("inserted", "好吃", 0, "*", "，"),
        ("initials", "银行", 0, "yh", "yx"),
    ],
)
def test_candidates_depend_on_the_word_and_bring_in_no_negation(kind, word, index, expected, excluded):
    replacements = [edit.replacement for edit in KINDS[kind](Place(Word(0, len(word), word), index))]
    assert expected in replacements
    assert excluded not in replacements
    assert len(replacements) <= 10


@pytest.mark.parametrize("recipe", ["chinese", "chinese-masking", *(f"chinese-{kind}" for kind in KINDS)])
def test_each_kind_breaks_the_word_that_matters_on_its_side_of_a_pair(recipe):
    pair = ("今天去了这家店", "我对服务很满意")
    [result] = attack(weighing({"满意": 3}, -1), [pair], recipe=recipe, language="zh")
    [edit] = result.edits
    assert result.outcome == "success"
    assert edit.field == 1
    assert 5 <= edit.start <= edit.end <= 7


def test_chinese_succeeds_exactly_when_some_edits_within_the_cap_do():
    weights = {"快": 1.0, "香": 0.4, "鲜": 2.0, "赞": 0.7}
    best_two = max(map(sum, combinations(weights.values(), 2)))
    for margin, outcome in ((-0.05, "success"), (0.05, "failure")):
        model = weighing(weights, best_two + margin - sum(weights.values()))
        [result] = attack(model, ["又快又香又鲜很赞"], recipe="chinese-homophones", language="zh")
        assert (result.outcome, [edit.start for edit in result.edits]) == (outcome, [1, 5])


def test_a_later_edit_takes_the_place_of_one_that_helped_less():
    # Masking ranks 快 and 香 first, but only a homophone of 鲜 brings in a word that the model dislikes.
    model = weighing({"快": 1.0, "香": 0.8, "鲜": 0.1, "先": -3.0}, 2.0)
    [result] = attack(model, ["又快又香又鲜"], recipe="chinese-homophones", language="zh")
    assert (result.outcome, [edit.start for edit in result.edits]) == ("success", [1, 5])


def test_chinese_is_targeted_and_spares_what_is_protected():
    model = weighing({"满意": 3}, -1)
    assert attack(model, ["我很满意"], recipe="chinese", language="zh", target=0)[0].prediction == 0
    assert (
        attack(model, ["我很满意"], recipe="chinese", language="zh", protect=["满意"])[0].outcome == "failure"
    )
    with pytest.raises(InputError, match="language zh"):
        attack(model, ["我很满意"], recipe="chinese")


@pytest.fixture(scope="module")
def tiny_bert():
    import torch
    from transformers import BertConfig, BertForSequenceClassification, BertTokenizer

    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *"我很满意服务"]
    tokenizer = BertTokenizer(vocab={token: index for index, token in enumerate(tokens)})
    torch.manual_seed(0)
    sizes = {"hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 2, "num_attention_heads": 2}
    network = BertForSequenceClassification(
        BertConfig(vocab_size=len(tokens), initializer_range=1.0, **sizes)
    )
    return as_model((network.eval(), tokenizer), device="cpu", precision="float32")


def test_attention_covers_each_character_and_leaves_the_model_as_it_was(tiny_bert):
    [weights] = Attention.of(tiny_bert)([("我 很满意", "服务")])
    assert set(weights) == {(0, 0), (0, 2), (0, 3), (0, 4), (1, 0), (1, 1)}
    assert 0 < sum(weights.values()) < 1
    assert tiny_bert.network.config._attn_implementation == "sdpa"
    assert Attention.of(as_model(weighing({}, 0))) is None


def test_attention_ranks_a_text_in_one_query(tiny_bert):
    [result] = attack(tiny_bert, ["我很满意"], recipe="chinese-traditional", language="zh")
    assert result.queries == 3  # the text, its attention, and 滿
