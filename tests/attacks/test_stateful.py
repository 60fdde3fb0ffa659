"""`retry` and `adaptive` against a guard with a memory."""

import json
from random import Random
from types import SimpleNamespace

import joblib
import pytest
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import make_pipeline

from fgws_attacks import attack
from fgws_attacks.stateful.decoys import decoys
from fgws_attacks.stateful.probing import Findings
from fgws_detect import AdversarialDetector, FGWSDetector, GuardedClassifier, Memory
from fgws_detect.errors import InputError
from fgws_detect.languages import get_language
from fgws_detect.text import Edit, apply_edits


@pytest.fixture
def against(spam_filter, spam_detector):
    def run(recipe, texts, **options):
        given = {"detector": spam_detector, "memory": Memory(), "harmless_texts": spam_filter.ham} | options
        return attack(spam_filter.model, texts, recipe=recipe, target="ham", task="filter", **given)

    return run


@pytest.fixture
def sent(monkeypatch):
    """The rows that each guard is given."""
    rows, inspect = {}, GuardedClassifier.inspect

    def noting(self, texts):
        if texts:
            rows.setdefault(self, []).extend(texts)
        return inspect(self, texts)

    monkeypatch.setattr(GuardedClassifier, "inspect", noting)
    return rows


@pytest.mark.parametrize(("recipe", "budget"), [("retry", 12), ("adaptive", 150)])
def test_every_query_passes_through_the_guard(recipe, budget, against, sent, spam_filter, spam_detector):
    results = against(recipe, spam_filter.spam[:4], budget=budget)
    for result, rows in zip(results, sent.values(), strict=True):
        assert result.original not in rows
        assert len(set(rows)) == result.queries - 1 < budget
        labels = GuardedClassifier(detector=spam_detector, memory=Memory()).predict(rows)
        assert (labels[rows.index(result.text)] == "ham") == (result.outcome == "success")


def test_a_memory_stops_senders_who_get_past_the_guard_alone(against, spam_filter):
    texts = spam_filter.spam[:20]
    alone = against("retry", texts, budget=41, memory=None)
    # A row's tries depend on its number, so the others are blanked and not left out.
    later = [one.source_row for one in alone if one.outcome == "success" and one.queries > 2][:2]
    remembered = against("retry", [text * (row in later) for row, text in enumerate(texts)], budget=41)
    assert sum(one.outcome == "success" for one in remembered) < len(later)


def test_each_sender_meets_a_copy_of_the_memory(against, sent, spam_filter, spam_detector, tmp_path):
    for memory in (Memory(), Memory(tmp_path / "memory")):
        spam_detector.inspect(spam_filter.spam[:5], memory=memory)
        before = {path: path.read_bytes() for path in tmp_path.glob("memory/*")}
        against("retry", spam_filter.spam[:2], budget=4, memory=memory.path or memory)
        assert (len(memory), {path: path.read_bytes() for path in tmp_path.glob("memory/*")}) == (5, before)
    assert [len(guard.memory) - len(rows) for guard, rows in sent.items()] == [5] * 4


def test_a_row_does_not_depend_on_the_others(against, spam_filter):
    text, other = spam_filter.spam[:2]
    one, two = (against("adaptive", [before, text], budget=100)[1] for before in (text, other))
    assert one == two


def test_adaptive_keeps_every_word_or_a_readable_form_of_it(against, spam_filter):
    results = against("adaptive", spam_filter.spam[:6], budget=300)
    assert any(one.outcome == "success" for one in results)
    for one in results:
        changed = [edit for edit in one.edits if edit.end > edit.start]
        words = get_language("en").words(one.original)
        assert len(changed) <= max(2, len(words) // 4)
        assert all(edit.replacement and edit[:2] in {word[:2] for word in words} for edit in changed)


@pytest.mark.parametrize("budget", [1, 2, 3, 6, 11, 30])
def test_adaptive_keeps_to_any_budget_and_to_protected_words(budget, against):
    text = "Claim your free cash prize now, winner"
    [result] = against("adaptive", [text], budget=budget, protect=["free cash prize"])
    assert result.queries <= budget
    assert "free cash prize" in result.text


def test_a_review_gets_no_more_than_the_edit_cap(review_model, review_sample):
    detector = AdversarialDetector(review_model).fit(review_sample.texts[:100])
    options = {"detector": detector, "memory": Memory(), "task": "sentiment", "budget": 120}
    for one in attack(review_model, review_sample.texts[200:204], recipe="adaptive", **options):
        added = sum(len(edit.replacement.split()) if edit.start == edit.end else 1 for edit in one.edits)
        assert 0 < added <= max(2, len(get_language("en").words(one.original)) // 4)


def test_decoys_are_the_draft_without_its_worst_words():
    words = get_language("en").words(text := "win a prize today")
    example = SimpleNamespace(random=Random(0), words=words, side=lambda word: text)
    found = Findings(dict(zip(words, (3, 0, 4, 0.1), strict=True)), [], [])
    draft = (Edit(6, 11, "pirze"), Edit(5, 5, " (ok)"))
    rows = [apply_edits(text, edits) for edits in decoys(example, draft, found, 2)]
    assert (rows[::2], len(set(rows))) == ([" a (ok)  today .", " a (ok)  today .."], 4)
    assert all(
        odd.startswith(plain) and not odd.isascii() for plain, odd in zip(rows[::2], rows[1::2], strict=True)
    )


def test_the_command_makes_no_memory(fgws, spam_filter, spam_detector, against, tmp_path):
    (tmp_path / "spam.jsonl").write_text("\n".join(json.dumps({"text": t}) for t in spam_filter.spam[:3]))
    joblib.dump(spam_filter.model, tmp_path / "model.joblib")
    spam_detector.save(tmp_path / "guard")
    paths = {"--model": "model.joblib", "--detector": "guard", "--memory": "memory", "--out": "out.jsonl"}
    arguments = [part for option, name in paths.items() for part in (option, tmp_path / name)]
    result = fgws("attack", tmp_path / "spam.jsonl", *arguments, "--recipe", "retry", "--budget", 16)
    assert result.exit_code == 0, result.stderr
    assert not (tmp_path / "memory").exists()
    written = [json.loads(line)["text"] for line in (tmp_path / "out.jsonl").read_bytes().splitlines()]
    assert written == [
        one.text for one in against("retry", spam_filter.spam[:3], budget=16, harmless_texts=())
    ]


def test_what_cannot_face_a_memory_is_refused(against, spam_filter, tmp_path):
    (tmp_path / "notes.txt").touch()
    for message, recipe, options in (
        ("pwws cannot face a memory", "pwws", {}),
        ("belongs to a guard", "retry", {"detector": None}),
        (
            "needs an AdversarialDetector",
            "retry",
            {"detector": FGWSDetector(spam_filter.model).fit(spam_filter.ham)},
        ),
        ("holds other files", "retry", {"memory": tmp_path}),
    ):
        with pytest.raises(InputError, match=message):
            against(recipe, spam_filter.spam[:1], **options)


def test_a_guard_with_a_memory_is_refused_as_the_model(spam_filter, spam_detector):
    guard = GuardedClassifier(detector=spam_detector, memory=Memory()).fit([])
    for model in (guard, guard.predict, make_pipeline(guard), FrozenEstimator(guard)):
        with pytest.raises(InputError, match="would add every query"):
            attack(model, spam_filter.spam[:1], recipe="retry")
    assert len(guard.memory) == 0
