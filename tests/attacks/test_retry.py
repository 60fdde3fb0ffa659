"""The recipe `retry`: a sender who sees only whether a row was stopped."""

import json

import joblib
import pytest
from rapidfuzz.distance import OSA

from fgws_attacks import attack
from fgws_detect import GuardedClassifier, as_model

SPAM = "You are the winner so do not wait and claim your prize of 500 pounds at www.example.com today"
PAYLOAD = ("winner", "not", "wait", "claim", "prize", "500", "pounds", "today")
HARMLESS = ["zzz zzz zzz", "zzz zzz"]


def sent(text, tries, **options):
    """What a model that stops everything is sent after `text` itself, and the result."""
    seen = []

    def stops_all(texts):
        seen.extend(texts)
        return ["spam"] * len(texts)

    model = as_model(stops_all, classes=["ham", "spam"], outputs="labels")
    [result] = attack(model, [text], recipe="retry", budget=tries + 1, harmless_texts=HARMLESS, **options)
    return seen[-tries:], result


def test_every_try_is_new_and_none_is_the_plain_text():
    texts, result = sent(SPAM, 40)
    assert len({SPAM, *texts}) == 41
    assert (result.outcome, result.queries, result.text) == ("failure", 41, texts[-1])


def test_the_tries_depend_on_the_seed_and_not_on_the_budget():
    assert sent(SPAM, 40)[0][:10] == sent(SPAM, 10)[0] != sent(SPAM, 10, seed=1)[0]


def test_mild_tries_come_first():
    runs = [sent(SPAM, 30, seed=seed)[0] for seed in range(5)]
    early, late = (
        sum(OSA.distance(SPAM, text) for texts in runs for text in texts[part])
        for part in (slice(5), slice(25, 30))
    )
    assert 2 * early < late


def test_the_payload_survives_and_every_means_is_used():
    means = set()
    for tries in range(1, 41):
        for start, end, new, _ in sent(SPAM, tries, seed=tries)[1].edits:
            old = SPAM[start:end].strip()
            assert (old not in ("not", "500") and end <= SPAM.index("www")) or start >= SPAM.index("today")
            if not new:
                assert old not in PAYLOAD
            elif old and new.isascii() and new.isalpha():
                assert OSA.distance(old, new) == 1
            elif old:
                assert len(new) >= len(old)
            means.add("drop" if not new else "pad" if not old else new.isascii() and new.isalpha())
    assert means == {"drop", "pad", True, False}


def test_nothing_is_put_into_a_number_or_dropped_from_an_abbreviation():
    parts = "£2,000", "31/10/04", "S.I.M."
    texts, _ = sent("Claim the {} by {} with your {} card today".format(*parts), 120)
    assert all(part in text for text in texts for part in parts)


def test_an_insult_is_never_dropped_even_if_it_is_repeated():
    text = "you idiot you idiot you idiot go away"
    edits = [edit for tries in range(15, 35) for edit in sent(text, tries)[1].edits if not edit.replacement]
    assert {text[edit.start : edit.end] for edit in edits} == {"you "}


def test_protected_words_and_the_edit_cap_hold():
    assert all("claim your prize" in text for text in sent(SPAM, 40, protect=["claim your prize"])[0])
    results = [sent(SPAM, tries, max_edits=0.15)[1] for tries in range(20, 30)]
    assert max(sum(edit.end > edit.start for edit in result.edits) for result in results) == 2


def test_scores_are_not_used(spam_filter):
    texts, labels_only = spam_filter.spam[:10], as_model(spam_filter.model.predict)
    one, other = (attack(m, texts, recipe="retry", budget=41) for m in (spam_filter.model, labels_only))
    assert [(r.text, r.queries) for r in one] == [(r.text, r.queries) for r in other]
    assert any(result.outcome == "success" for result in one)


@pytest.mark.parametrize("form", ["guard", "detector"])
def test_a_guard_is_attacked_through_its_label(form, spam_filter, spam_detector, fgws, tmp_path):
    texts, guard = spam_filter.spam[:8], GuardedClassifier(detector=spam_detector).fit([])
    (tmp_path / "spam.jsonl").write_text("\n".join(json.dumps({"text": text}) for text in texts))
    joblib.dump(guard if form == "guard" else spam_filter.model, tmp_path / "model.joblib")
    arguments = ["--model", tmp_path / "model.joblib", "--recipe", "retry", "--budget", 16]
    if form == "detector":
        spam_detector.save(tmp_path / "guard")
        arguments += ["--detector", tmp_path / "guard"]
    result = fgws("attack", tmp_path / "spam.jsonl", *arguments, "--out", tmp_path / "out.jsonl")
    assert result.exit_code == 0, result.stderr
    rows = [json.loads(line) for line in (tmp_path / "out.jsonl").read_bytes().splitlines()]
    delivered = [label == "ham" for label in guard.predict([row["text"] for row in rows])]
    assert [row["outcome"] == "success" for row in rows] == delivered
    bare = attack(spam_filter.model, texts, recipe="retry", budget=16)
    assert sum(row["queries"] for row in rows) > sum(result.queries for result in bare)
