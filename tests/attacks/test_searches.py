"""Each search on a tiny model, against the answer that brute force gives."""

from functools import partial
from itertools import product
from random import Random

import numpy as np
import pytest

from fgws_attacks import attack, resources
from fgws_attacks.constraints.similarity import Similarity
from fgws_attacks.models.masked_lm import Fill
from fgws_attacks.recipes import bert_attack, clare, genetic, spo, textbugger, textfooler
from fgws_attacks.settings import Settings
from fgws_attacks.transformations.fillers import RelatedWords
from fgws_attacks.transformations.neighbors import NeighborSwaps
from fgws_attacks.transformations.synonyms import Synonyms
from fgws_detect.lexicons.neighbors import ListedNeighbors

TEXT = "the big story, the small road, the quick boat"
SWAPS = {
    "big": ["large", "vast"],
    "story": ["tale", "narrative"],
    "small": ["little", "tiny"],
    "road": ["route", "path"],
    "quick": ["speedy", "rapid"],
    "boat": ["ship", "vessel"],
}


class Scripted:
    """Stands for every helper model, and proposes exactly `SWAPS`."""

    close = False

    def alternatives(self, requests):
        return [[SWAPS.get(text[start:end], []) for start, end in spans] for text, spans in requests]

    def fill(self, gaps):
        hidden = (TEXT.removeprefix(left).removesuffix(right) for left, right in gaps)
        return [[Fill(word, 0) for word in SWAPS.get(gap, [])] for gap in hidden]

    def similarities(self, pairs):
        return [1.0] * len(pairs)

    def vectors(self, words):
        return np.ones((len(words), 1))


HELPER = Scripted()
NEIGHBORS = NeighborSwaps(ListedNeighbors(SWAPS), count=8, close=False)
SIMILARITY = Similarity(HELPER, bound=0, radius=7)
RELATIVES = RelatedWords(HELPER, close=False)
SEARCHES = {
    "textfooler": partial(textfooler.search, neighbors=NEIGHBORS, similarity=SIMILARITY),
    "genetic": partial(genetic.search, neighbors=NEIGHBORS, language_model=HELPER),
    "bert-attack": partial(bert_attack.search, masked_lm=HELPER, relatives=RELATIVES),
    "clare": partial(clare.search, masked_lm=HELPER, relatives=RELATIVES, similarity=SIMILARITY),
    "textbugger": partial(
        textbugger.search,
        ranking=textbugger.by_sentence_then_word,
        neighbors=NEIGHBORS,
        similarity=SIMILARITY,
    ),
}
HELPER.likelihoods = None  # two neighbours a word leave the language model nothing to choose


def variants():
    for choice in product(*([word, *others] for word, others in SWAPS.items())):
        swapped = dict(zip(SWAPS, choice, strict=True))
        text = "the {big} {story}, the {small} {road}, the {quick} {boat}".format(**swapped)
        yield sum(word != new for word, new in swapped.items()), text


@pytest.fixture
def search_by_name(run_search, listed):
    def run(name, model, **options):
        if name in SEARCHES:
            return run_search(SEARCHES[name], model, TEXT, **options)
        return attack(model, [TEXT], recipe=name, synonyms=listed(SWAPS), **options)[0]

    return run


def random_weights(seed):
    random = Random(seed)
    originals = {word: random.uniform(0.1, 1) for word in SWAPS}
    return originals | {word: -random.uniform(0.1, 1) for others in SWAPS.values() for word in others}


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("name", ["pwws", "prioritized", "spo", "pso-wordnet", *SEARCHES])
def test_the_one_success_among_729_variants_is_found(name, seed, weighted, search_by_name):
    model = weighted(random_weights(seed))
    best, second = sorted((text for _, text in variants()), key=model.log_odds)[:2]
    model.weights["the"] = -(model.log_odds(best) + model.log_odds(second)) / 6
    result = search_by_name(name, model, max_edits=1)
    assert (result.outcome, result.text) == ("success", best)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("name", ["spo", "pso-wordnet", "genetic", "clare"])
def test_under_a_cap_the_best_variant_is_found(name, seed, weighted, search_by_name):
    model = weighted(random_weights(seed) | {"the": 3})
    best = min((text for size, text in variants() if size <= 2), key=model.log_odds)
    result = search_by_name(name, model, max_edits=0.25)
    assert (result.outcome, result.text) == ("failure", best)


@pytest.mark.parametrize("seed", range(4))
def test_spo_changes_the_fewest_words_on_an_additive_model(seed, weighted, search_by_name):
    model = weighted(random_weights(seed))
    fewest = min(size for size, text in variants() if model.log_odds(text) < 0)
    assert len(search_by_name("spo", model).edits) == fewest


@pytest.mark.parametrize("name", ["spo", "pso-wordnet", "genetic"])
def test_adaptive_searches_find_an_interaction_that_pwws_misses(name, weighted, search_by_name):
    model = weighted({"the": 1, "vast": -1, "tale": -0.5, "ship": -0.1}, {("vast", "ship"): -3})
    assert search_by_name("pwws", model, max_edits=0.25).outcome == "failure"
    assert (
        search_by_name(name, model, max_edits=0.25).text == "the vast story, the small road, the quick ship"
    )


def test_pwws_orders_by_saliency_times_effect(weighted, search_by_name):
    # e² · 2.5 for "big" beats e⁰ · 4 for "road", though "path" alone has the greater effect.
    result = search_by_name("pwws", weighted({"big": 2, "vast": -0.5, "path": -4}))
    assert [edit.replacement for edit in result.edits] == ["vast"]


def test_spof_and_textfooler_take_the_most_similar_success(weighted, listed, run_search):
    class Fussy:
        def similarities(self, pairs):
            return [0.99 if "tale" in new or "large" in new else 0.9 for _, new in pairs]

    similarity = Similarity(Fussy(), bound=0, radius=7)
    model = weighted({"big": 1, "vast": -5, "large": -1, "tale": -2})
    search = partial(spo.search, synonyms=Synonyms.of(listed(SWAPS)))
    assert "vast story" in run_search(search, model, TEXT).text
    assert "big tale" in run_search(partial(search, similarity=similarity), model, TEXT).text
    search = partial(textfooler.search, neighbors=NEIGHBORS, similarity=similarity)
    assert "large story" in run_search(search, model, TEXT).text
    strict = partial(search, similarity=Similarity(Fussy(), bound=0.995, radius=7))
    assert run_search(strict, model, TEXT).edits == ()


def test_spo_swaps_an_inflected_bigram_as_one_unit(weighted, listed):
    synonyms = listed({"give up": ["surrender"], "give": ["hand"]})
    (result,) = attack(
        weighted({"gave": 1, "he": -0.5}), ["He gave up today"], recipe="spo", synonyms=synonyms
    )
    assert result.text == "He surrendered today"


def test_spo_adds_hownet_or_says_that_it_has_none(weighted, hownet, caplog, monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path))
    model = weighted({"the": 1, "superb": -2})  # not "a", which a swap can turn into "an"
    assert attack(model, ["the good film"], recipe="spo", hownet=hownet)[0].text == "the superb film"
    assert not caplog.messages
    assert attack(model, ["the good film"], recipe="spo")[0].outcome == "failure"
    assert "WordNet alone" in caplog.text
    assert "--hownet" in resources.HOWNET.missing(Settings())


def test_pso_uses_sememes_alone(weighted, hownet):
    model = weighted({"a": 1, "superb": -0.6, "movies": -0.6, "estimable": -9})
    assert (
        attack(model, ["a good pair of films"], recipe="pso", hownet=hownet)[0].text
        == "a superb pair of movies"
    )


@pytest.mark.parametrize("recipe", ["pwws", "prioritized", "spo", "pso"])
def test_chinese_words_take_hownet_synonyms(recipe, hownet):
    def model(texts):
        return [0.1 if "可口" in text else 0.01 if "甘" in text else 0.9 for text in texts]

    (result,) = attack(model, ["这家的饺子很好吃！"], recipe=recipe, language="zh", hownet=hownet)
    assert result.text == "这家的饺子很可口！"


@pytest.mark.parametrize(
    ("fills", "expected"),
    [
        ({("She saw a ", " tower"): "old"}, "She saw an old tower"),
        ({("She saw a ", " tower"): "awful"}, "She saw a tower"),
        ({("She ", " saw a tower"): "never"}, "She saw a tower"),
    ],
)
def test_clare_inserts_neutral_words_only(fills, expected, weighted, run_search):
    class Filler:
        def fill(self, gaps):
            return [[Fill(fills[gap], 0)] if gap in fills else [] for gap in gaps]

    model = weighted({"she": 1, "old": -2, "awful": -2, "never": -2})
    assert (
        run_search(partial(SEARCHES["clare"], masked_lm=Filler()), model, "She saw a tower").text == expected
    )


@pytest.mark.parametrize(("likely", "expected"), [(-2, "the big tale"), (-0.5, "the big narrative")])
def test_clare_turns_to_unlikely_fillers_only_when_the_likely_fail(likely, expected, weighted, run_search):
    class Filler:
        def fill(self, gaps):
            return [[Fill("tale", -1), Fill("narrative", -12)] * (gap == ("the big ", "")) for gap in gaps]

    model = weighted({"the": 1, "tale": likely, "narrative": -5})
    assert run_search(partial(SEARCHES["clare"], masked_lm=Filler()), model, "the big story").text == expected


def test_clare_merges_a_noun_phrase_and_spares_what_a_pair_shares(weighted, run_search):
    class Filler:
        def fill(self, gaps):
            return [[Fill("alley", 0)] if gap == ("We took a ", " home") else [] for gap in gaps]

    search, model = partial(SEARCHES["clare"], masked_lm=Filler()), weighted({"we": 1, "alley": -2})
    assert run_search(search, model, "We took a stone road home").text == "We took an alley home"
    assert run_search(search, model, ("a road", "We took a stone road home")).edits == ()


def test_textbugger_has_all_kinds_of_typo():
    space, deletion, swap, look_alike, slip = textbugger.typos("solar", Random(0))
    assert space.replace(" ", "") == "solar" != space
    assert deletion in ("slar", "soar", "solr")
    assert swap in ("sloar", "soalr")
    assert look_alike in ("$olar", "s0lar", "so1ar", "sol@r")
    assert sum(a != b for a, b in zip(slip, "solar", strict=True)) == 1
    assert not any(" " in typo for typo in textbugger.typos("longer", Random(0)))
    assert not any("not" in textbugger.typos("knot", Random(seed)) for seed in range(30))


def test_textbugger_ranks_sentences_before_words(weighted, run_search):
    order = []

    def search(example):
        order.extend(word.text for word in (yield from textbugger.by_sentence_then_word(example)))
        return example.start

    model = weighted({"gold": 4, "mud": -3, "silver": 2, "copper": 1, "rust": -1})
    run_search(search, model, "Gold mud. Rust. Copper silver.")
    assert order == ["silver", "Copper", "Gold", "mud"]
