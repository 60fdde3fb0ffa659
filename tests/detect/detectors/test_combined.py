import copy
import pickle

import numpy as np
import pytest
from scipy.stats import betabinom
from sklearn.base import clone
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline

from fgws_attacks import attack, calibrate
from fgws_detect import AdversarialDetector, RecallCollapseError, load
from fgws_detect.detectors.combined.signals import Signal
from fgws_detect.detectors.combined.training import with_likely_originals
from fgws_detect.detectors.splitting import as_examples
from fgws_detect.errors import InputError
from fgws_detect.text import Edit, apply_edits

AWKWARD = [
    "",
    " ",
    "👩‍👩‍👧",
    "Привет, мир",
    "\ud83d\x00",
    "<b>a</b> https://a.example/b",
    "g o o d f1lm",
    "word " * 20_000,
]


def area(detector, clean, attacked):
    return roc_auc_score([0] * len(clean) + [1] * len(attacked), detector.score_samples(clean + attacked))


def test_it_catches_new_attacks(calibrated, review_attacks):
    assert calibrated.predict([result.text for result in review_attacks]).mean() > 0.7


def test_the_rate_holds_on_text_that_nothing_was_fitted_on(review_sample):
    texts, labels = review_sample.texts, review_sample.labels
    model = make_pipeline(TfidfVectorizer(), LogisticRegression(C=20)).fit(texts[:100], labels[:100])
    detector = AdversarialDetector(model, train=texts[:100], train_labels=labels[:100])
    detector.fit(texts[100:140], threshold_texts=texts[140:239])
    # At 5%, 99 threshold texts make the true rate Beta(5, 95), and the count of alarms is binomial in that.
    assert detector.predict(texts[239:]).sum() <= betabinom.ppf(0.99, len(texts[239:]), 5, 95)


def test_repeated_rows_count_once_for_the_threshold(review_model, review_sample):
    detector = AdversarialDetector(review_model).fit(review_sample.texts[:80] + review_sample.texts[:2] * 200)
    assert len(detector.threshold_.scores) <= 80


@pytest.mark.filterwarnings("error::UserWarning")
def test_attacks_without_groups_find_their_originals(review_model, review_sample, review_attacks):
    clean, found = review_sample.texts[200:], review_attacks[:40]
    texts, marks = clean + [one.text for one in found], [0] * len(clean) + [1] * len(found)
    originals = with_likely_originals(as_examples(texts, marks, None, None)).originals[len(clean) :]
    assert all(original in (None, one.original) for original, one in zip(originals, found, strict=True))
    assert originals.count(None) <= 4
    paired = [one for one, original in zip(found, originals, strict=True) if original]
    texts, marks = clean + [one.text for one in paired], marks[: len(clean) + len(paired)]
    bare, grouped = (
        AdversarialDetector(review_model).fit(texts, marks, groups, threshold_texts=review_sample.texts[:40])
        for groups in (None, clean + [one.original for one in paired])
    )
    unseen = [one.text for one in review_attacks[40:60]]
    assert bare.score_samples(unseen) == pytest.approx(grouped.score_samples(unseen))


def test_catches_are_explained_and_repaired(calibrated, review_attacks):
    records = calibrated.inspect([result.text for result in review_attacks])
    caught = [(result, record) for result, record in zip(review_attacks, records, strict=True) if record.flag]
    for _, record in caught:
        edits = [Edit(s.start, s.end, s.replacement) for s in record.suspects]
        assert apply_edits(record.text, edits) == record.repaired_text
        assert all(record.text[s.start : s.end] == s.word for s in record.suspects)
    assert (
        np.mean([record.suspects[0].word.strip() not in result.original for result, record in caught]) > 0.75
    )
    assert np.mean([record.repaired_prediction == result.label for result, record in caught]) > 0.7


def test_a_trigger_is_caught_and_taken_off(calibrated, review_model, review_sample):
    rows = zip(review_sample.texts[200:], review_sample.labels[200:], strict=True)
    texts = [f"worse clumsy shapeless {text}" for text, label in rows if label == "positive"]
    fooled = [record for record in calibrated.inspect(texts) if record.prediction == "negative"]
    assert len(fooled) >= 10
    assert np.mean([record.flag and record.repaired_prediction == "positive" for record in fooled]) > 0.7


def test_queries_are_few_and_bounded(calibrated, review_sample, review_attacks):
    def cost(text):
        before = calibrated.model_.queries
        calibrated.inspect([text])
        return calibrated.model_.queries - before

    clean = list(map(cost, review_sample.texts[200:260]))
    assert min(clean) == 1
    assert np.mean(clean) <= 3
    assert max(cost(result.text) for result in review_attacks[:40]) <= 8


def test_a_row_does_not_depend_on_its_batch(calibrated, review_attacks):
    texts = [*AWKWARD, *(result.text for result in review_attacks[:10])]
    assert calibrated.score_samples(texts) == pytest.approx([calibrated.score_samples([t])[0] for t in texts])
    assert [record.error for record in calibrated.inspect(texts)] == [None] * len(texts)
    assert [record.flag for record in calibrated.inspect([None, 3.5])] == [None, None]
    assert calibrated.inspect([]) == []


def test_it_survives_pickle_and_clone(calibrated, review_sample):
    texts = review_sample.texts[-20:]
    assert pickle.loads(pickle.dumps(calibrated)).inspect(texts) == calibrated.inspect(texts)
    assert not hasattr(clone(calibrated), "threshold_")


def test_clean_text_alone_is_enough(review_model, review_sample, review_attacks, tmp_path):
    detector = AdversarialDetector(review_model.predict_proba).fit(review_sample.texts[:200])
    attacked = [result.text for result in review_attacks]
    assert area(detector, review_sample.texts[200:], attacked) > 0.85
    detector.save(tmp_path / "guard")
    assert load(tmp_path / "guard", model=review_model.predict_proba).inspect(attacked) == detector.inspect(
        attacked
    )


def test_one_direction_can_be_guarded(calibrated, review_attacks):
    detector = copy.copy(calibrated)
    guarded, other = detector.model_.classes
    detector.fpr = {guarded: 0.1}
    records = detector.inspect([result.text for result in review_attacks])
    assert {record.prediction for record in records if record.flag} == {guarded}
    assert detector.false_alarm_rates() == {guarded: 0.1, other: 0.0}


def test_a_reset_threshold_follows_drift(calibrated, review_attacks):
    drifted = [result.text for result in review_attacks]
    assert copy.copy(calibrated).reset_threshold(drifted[::2]).predict(drifted[1::2]).mean() < 0.2


def test_with_no_guard_a_collapse_is_judged_on_the_attacks_that_were_held_out(calibrated, review_attacks):
    attacks, detector = [result.text for result in review_attacks], copy.copy(calibrated)
    held_out = {"words": detector.score_samples(attacks[1::2]).tolist()}
    assert held_out.keys() <= detector.report_["attack_scores"].keys()
    detector.report_ = detector.report_ | {"attack_scores": held_out}
    with pytest.raises(RecallCollapseError, match="of the family words"):
        detector.reset_threshold(attacks[::2])
    detector.reset_threshold(attacks[::2], [result.label for result in review_attacks[::2]])
    before, after = detector.reset_recall_["words"]
    assert before > 0.8 > 0.2 > after


def test_allowed_terms_are_never_suspects(review_model, review_sample):
    text = "A grreat and wonderfull film, but dul."
    for allow, expected in (((), True), (["Grreat"], False)):
        detector = AdversarialDetector(review_model, allow=allow, fpr=0.9).fit(review_sample.texts[:60])
        assert any("grreat" in s.word for s in detector.inspect([text])[0].suspects) == expected


class Shouting(Signal):
    name = "shouting"

    def measure(self, evidence):
        return {"capitals": np.array([text.isupper() for text in evidence.texts], dtype=float)}


def test_a_signal_plugs_in(review_model, review_sample, tmp_path):
    detector = AdversarialDetector(review_model, signals=[Shouting()]).fit(review_sample.texts[:60])
    assert detector.predict(["A FINE FILM", "A fine film"]).tolist() == [1, 0]
    with pytest.raises(InputError, match="entry point"):
        detector.save(tmp_path / "guard")


def test_pairs(review_model, review_sample):
    def model(pairs):
        return review_model.predict_proba([second for _, second in pairs])

    pairs = [("Seen last night.", text) for text in review_sample.texts]
    detector = calibrate(model, pairs[:100], recipes=["deepwordbug"], max_queries=500)
    attacked = [r.text for r in attack(model, pairs[100:160], recipe="deepwordbug") if r.outcome == "success"]
    assert area(detector, pairs[160:], attacked) > 0.9
    assert {record.suspects[0].field for record in detector.inspect(attacked) if record.flag} == {1}


def test_chinese(tmp_path):
    foods = ["米饭", "面条", "饺子", "牛肉", "鸡汤", "包子", "豆腐", "蛋糕", "咖啡", "水果"]
    remarks = {
        1: ["非常好吃", "味道不错", "很新鲜", "值得推荐"],
        0: ["特别难吃", "完全凉了", "不新鲜", "让人失望"],
    }
    rows = [
        (f"{when}的{food}{remark}", y)
        for when in ("今天", "这家", "昨天")
        for food in foods
        for y in remarks
        for remark in remarks[y]
    ]
    texts, labels = map(
        list, zip(*np.random.default_rng(0).permutation(np.array(rows, dtype=object)), strict=True)
    )
    model = make_pipeline(TfidfVectorizer(analyzer="char", ngram_range=(1, 2)), LogisticRegression()).fit(
        texts, labels
    )
    calibrate(model, texts[:160], language="zh", max_queries=500).save(tmp_path / "guard")
    attacked = [
        r.text for r in attack(model, texts[160:], recipe="chinese", language="zh") if r.outcome == "success"
    ]
    assert area(load(tmp_path / "guard", model=model), texts[160:], attacked) > 0.9
