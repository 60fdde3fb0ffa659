import copy
import pickle
import re
from itertools import pairwise, product
from random import Random

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from fgws_detect import AdversarialDetector, FGWSDetector, GuardedClassifier, Memory, as_model, load
from fgws_detect.errors import InputError
from fgws_detect.memory.chance import Chance
from fgws_detect.memory.fingerprints import LANE
from fgws_detect.memory.search import holders
from fgws_detect.memory.times import time_of

DAY = 86_400


def retried(records):
    return [one.reason == "retry" for one in records]


def outcome(records):
    """The flags, and which rows share a group."""
    groups = [one.group for one in records]
    return [(one.flag, one.reason, one.p_value, groups.index(one.group)) for one in records]


@pytest.fixture(scope="module")
def pair(spam_detector, tries):
    """A stopped row, and a variant that only a memory stops."""
    both = zip(tries.stopped, tries.passing, strict=True)
    return next(two for two in both if retried(spam_detector.inspect(list(two), memory=Memory()))[1])


def test_variants_that_pass_alone_are_retries_after_the_stopped_row(spam_detector, tries):
    memory = Memory()
    assert not any(one.flag for one in spam_detector.inspect(tries.passing))
    first = spam_detector.inspect(tries.stopped, memory=memory)
    second = spam_detector.inspect(tries.passing, memory=memory)
    assert np.mean(retried(second)) >= 0.9
    assert not any(retried(first))
    threshold = spam_detector.threshold_.typical(spam_detector.fpr)
    for one, original in zip(second, first, strict=True):
        if one.flag:
            assert (one.score > threshold, one.p_value <= 0.05, one.group) == (True, True, original.group)


def test_an_empty_memory_changes_no_answer(spam_detector, honest, tries):
    texts = [*honest, "Cl4im y0ur fr33 c4sh pr1ze n0w", None, "", tries.stopped[0]]
    for alone, found in zip(
        spam_detector.inspect(texts), spam_detector.inspect(texts, memory=Memory()), strict=True
    ):
        assert (found.flag, found.reason, found.score, found.error) == (
            alone.flag,
            alone.reason,
            alone.score,
            alone.error,
        )
        assert (found.group is None) == (alone.error is not None)


def test_a_later_row_convicts_no_earlier_one(spam_detector, pair):
    stopped, passing = pair
    assert retried(spam_detector.inspect([passing, stopped, passing], memory=Memory())) == [False] * 3


def test_the_guard_stops_a_retry(spam_detector, pair):
    guard = GuardedClassifier(detector=spam_detector, memory=Memory())
    assert GuardedClassifier(detector=spam_detector).predict(list(pair)).tolist() == ["spam", "ham"]
    assert [guard.predict([text])[0] for text in pair] == ["spam", "spam"]
    assert guard.predict_proba([pair[1]]).tolist() == [[0, 1]]
    failed, found = guard.inspect([None, pair[1]])
    assert (found.verdict, found.inspection.reason, found.confidence < 0.5) == ("review", "retry", True)
    assert (failed.label, failed.inspection.group) == ("spam", None)
    assert guard.set_params(on_review="pass").predict([pair[1]]).tolist() == ["ham"]
    assert pickle.loads(pickle.dumps(guard)).inspect([pair[1]])[0].verdict == "review"


def test_copies_that_keep_their_answer_share_a_group_and_pass(spam_detector, honest):
    receipts = [f"{honest[0]} Order {4100 + 37 * number}." for number in range(60)]
    alone, found = (
        spam_detector.predict(receipts),
        spam_detector.inspect([*receipts, honest[1]], memory=Memory()),
    )
    assert [one.flag for one in found[:-1]] == alone.tolist()
    assert len({one.group for one in found[:-1]}) == 1
    assert found[-1].group != found[0].group


@pytest.mark.parametrize(
    "frame", ["{spam} {honest}", "{honest} {spam} {spam}", "{honest}\U000e0068\U000e0069\U000e0021"]
)
def test_honest_text_is_not_framed(spam_detector, spam_filter, honest, frame):
    guard = GuardedClassifier(detector=spam_detector, memory=Memory())
    sent = [
        frame.format(spam=spam, honest=text) for spam, text in zip(spam_filter.spam, honest, strict=False)
    ]
    assert (guard.predict(sent) == "spam").mean() > 0.8
    assert not any(one.inspection.flag for one in guard.inspect(honest))


def test_hidden_words_are_remembered_and_their_cover_is_not_blamed(spam_detector, honest, pair):
    hidden = "".join(chr(0xE0000 + ord(letter)) for letter in pair[0] if letter.isascii())
    memory = Memory()
    assert all(one.flag for one in spam_detector.inspect([text + hidden for text in honest], memory=memory))
    assert retried(spam_detector.inspect([*honest, pair[1]], memory=memory)) == [False] * len(honest) + [True]


def test_decoys_do_not_hide_the_earlier_try(spam_detector, spam_filter, tries):
    """Each is the try without its harmful words, and is stopped for something that is hidden in it."""
    words, (*_, classifier) = spam_filter.model[0].get_feature_names_out(), spam_filter.model
    harmful, caught = set(words[classifier.coef_[0] > 0.5]), []
    for stopped, passing in zip(tries.stopped, tries.passing, strict=True):
        rest = " ".join(word for word in re.findall(r"\w+", passing) if word.lower() not in harmful)
        decoys = [f"{rest}\U000e0068\U000e0069{chr(0xE0061 + number)}" for number in range(8)]
        caught.append(spam_detector.inspect([stopped, *decoys, passing], memory=Memory())[-1].flag)
    assert np.mean(caught) >= 0.9


def test_a_slow_drift_is_a_chain(review_sample):
    """Each row has two words that the one before lacks, and the last shares none with the first."""
    words = "walnut harbour lantern velvet orchard thimble falcon meadow copper violin glacier pepper saddle "
    words = (words + "marble tunnel parrot canyon biscuit anchor willow trumpet barley helmet pigeon").split()
    rows = [" ".join(words[start : start + 10]) for start in range(0, 15, 2)]

    def model(texts):
        return [0.9 if "walnut" in text else 0.1 for text in texts]

    detector = AdversarialDetector(model, fpr=0.02).fit(review_sample.texts)
    memory = Memory()
    found = detector.inspect(rows, memory=memory)
    assert all(one.flag for one in found[1:])
    assert len({one.group for one in found}) == 1
    assert len({one.group for one in detector.inspect([rows[0], rows[-1]], memory=Memory())}) == 2


def test_with_no_guard_a_near_copy_of_another_class_is_a_retry(review_sample):
    def by_length(texts):
        return [0.9 if len(text.split()) % 2 else 0.1 for text in texts]

    detector = AdversarialDetector(by_length, fpr=0.02).fit(review_sample.texts[:200])
    originals = [text for text in review_sample.texts[200:] if len(text.split()) >= 10][:20]
    for words, is_retry in (("Really.", True), ("Really so.", False)):
        texts = [text for original in originals for text in (original, f"{original} {words}")]
        is_unflagged = detector.predict(texts) == 0
        assert is_unflagged.sum() > 30
        assert (
            retried(detector.inspect(texts, memory=Memory()))
            == (is_unflagged & ([False, is_retry] * 20)).tolist()
        )


@pytest.mark.parametrize("seed", range(4))
def test_the_answers_do_not_depend_on_batches_or_the_key(spam_detector, traffic, seed, tmp_path):
    random = Random(seed)
    texts = random.choices(traffic, k=150)
    times = sorted(random.uniform(0, 12 * DAY) for _ in texts)
    senders = random.choices(["a", "b", None], k=len(texts))
    whole = spam_detector.inspect(texts, memory=Memory(), times=times, senders=senders)
    cuts, found = [0, *sorted(random.sample(range(150), 25)), 150], []
    for part in map(slice, cuts, cuts[1:]):
        found += spam_detector.inspect(
            texts[part], memory=tmp_path / "m", times=times[part], senders=senders[part]
        )
    assert outcome(found) == outcome(whole)
    assert any(retried(whole))


@pytest.mark.parametrize("days", [None, 0.01, 1])
def test_the_same_input_again_gives_the_same_answers(spam_detector, traffic, tries, days):
    texts, memory = [tries.passing[0], *traffic], Memory(keep="70d")
    times = days and [row * days * DAY for row in range(len(texts))]
    first = spam_detector.inspect(texts, memory=memory, times=times)
    size = len(memory)
    assert spam_detector.inspect(texts, memory=memory, times=times) == first
    assert (len(memory), first[0].flag, any(retried(first))) == (size, False, True)


def test_the_same_again_where_it_spans_far_more_than_keep(spam_detector, traffic):
    random, memory = Random(0), Memory(keep="2m")
    texts = [f"{random.choice(traffic)} {random.choice(['', 'Thanks.', 'Bye.'])}" for _ in range(900)]
    spam_detector.inspect(traffic, memory=memory, times=[0] * len(traffic))
    first, *again = (spam_detector.inspect(texts, memory=memory, times=range(900)) for _ in range(3))
    assert again == [first, first]


def test_rows_are_judged_in_the_order_of_their_times(spam_detector, pair):
    def flags(*times):
        return retried(spam_detector.inspect(pair[::-1], memory=Memory(keep="1h"), times=list(times)))

    assert flags("2026-03-01 12:30", "2026-03-01T13:00+01:00") == [True, False]
    assert flags("2026-03-01 13:01", "2026-03-01 12:00") == [False, False]
    assert flags(1000, 1001) == [False, False]


@pytest.mark.parametrize("convert", [np.asarray, pd.Series, pd.Index, pl.Series, pa.array])
def test_times_in_nanoseconds(spam_detector, pair, convert):
    times = convert(np.array(["2026-03-01T12:00", "2026-03-01T12:01", "NaT"], "datetime64[ns]"))
    _, second, third = spam_detector.inspect([*pair, "Hi"], memory=Memory(), times=times)
    assert (second.reason, third.error) == ("retry", "the time is missing")


def test_a_row_that_comes_again_is_remembered_anew(spam_detector, pair):
    texts = [pair[0], pair[0], pair[1]]
    assert retried(spam_detector.inspect(texts, memory=Memory(), times=[0, 6 * DAY, 12 * DAY]))[2]


def test_expired_rows_take_no_candidates_places(spam_detector, pair):
    stopped, passing = pair
    old = [f"{passing} \U000e0068\U000e0069{chr(0xE0061 + number)}" for number in range(8)]
    found = spam_detector.inspect([*old, stopped, passing], memory=Memory(), times=[0] * 8 + [9 * DAY] * 2)
    assert (found[-1].reason, found[-1].group) == ("retry", found[-2].group)


@pytest.mark.parametrize(
    "cell",
    [
        *(
            "2026-03-04T09:30:00Z",
            "2026-03-04 09:30",
            " 2026-03-04 9:30 ",
            "2026/03/04 09:30:00",
            "04.03.2026 09:30",
        ),
        *(
            "Wed, 4 Mar 2026 10:30:00 +0100",
            "March 4, 2026 9:30 AM",
            "2026-03-04 09:30:00 UTC",
            "2026-03-04 10:30+01",
        ),
        *(1772616600, "1772616600.0", 1772616600000),
    ],
)
def test_times_as_people_write_them(cell):
    assert time_of(cell) == 1772616600 * 10**6


@pytest.mark.parametrize(
    "cell", ["4/3/2026 9:30", "09:30", "March 2026", "4 Mar 2026 9:30 XYZ", "soon", "", True, [1]]
)
def test_times_that_are_ambiguous_or_none(cell):
    assert time_of(cell) is None


def test_a_bad_time_fails_its_row_alone(spam_detector, pair):
    found = spam_detector.inspect([pair[0], *pair, pair[1]], memory=Memory(), times=["3/4/2026", 5, 6, None])
    assert [one.error and one.error[:19] for one in found] == [
        "the time is unreada",
        None,
        None,
        "the time is missing",
    ]
    assert found[2].reason == "retry"
    with pytest.raises(InputError, match="2 texts but 1 times"):
        spam_detector.inspect(list(pair), memory=Memory(), times=[1])
    with pytest.raises(InputError, match="for a memory"):
        spam_detector.inspect(list(pair), senders=["a", "b"])


def test_a_known_sender_is_more_evidence(spam_detector, pair):
    def p_value(*senders):
        return spam_detector.inspect(list(pair), memory=Memory(), senders=list(senders))[1].p_value

    assert p_value(7, "7") == p_value("A@x.org", " a@x.org") < p_value("a", "b") == p_value(None, None)


def test_a_flood_flushes_nothing(spam_detector, spam_filter, pair):
    """It is made of the words of spam, so most of its rows share some with the try, and it overfills the memory."""
    random, words = Random(0), " ".join(spam_filter.spam).split()
    flood, memory = [" ".join(random.choices(words, k=12)) for _ in range(3000)], Memory(max_rows=1000)
    spam_detector.inspect([pair[0]], memory=memory, times=[0])
    for start in range(0, 3000, 750):
        spam_detector.inspect(flood[start : start + 750], memory=memory, times=[1 + start] * 750)
        assert len(memory) <= 1000
    assert retried(spam_detector.inspect([pair[1]], memory=memory, times=[5000])) == [True]


def test_a_flood_that_is_aimed_at_a_row_does_not_displace_it(spam_detector, tries):
    """Each word and each pair of neighbours of the stopped row is sent again and again, and is stopped each time."""
    caught = []
    for stopped, passing in zip(tries.stopped[:10], tries.passing, strict=False):
        words = re.findall(r"\w+", stopped)
        pieces = [" ".join(words[at : at + size]) for size in (1, 2, 3) for at in range(len(words))]
        flood = [
            f"{piece}\U000e0068\U000e0069{chr(0xE0061 + copy)}" for copy in range(12) for piece in pieces
        ]
        first, *between, last = spam_detector.inspect([stopped, *flood, passing], memory=Memory())
        assert all(one.flag or one.prediction == "spam" for one in between)
        caught.append(last.flag and last.group == first.group)
    assert np.mean(caught) >= 0.9


@pytest.mark.parametrize("seed", range(5))
def test_the_holders_are_the_first_and_the_last_four_however_the_rows_are_cut(seed):
    random = np.random.default_rng(seed)
    prints, lanes = random.integers(1, 4, 200).astype(np.uint64) << 40, random.integers(0, 2, 200)
    cuts = [0, *sorted(random.integers(0, 200, 5).tolist()), 200]
    indexes = [
        (np.sort(prints[a:b] | lanes[a:b].astype(np.uint64) * LANE | np.arange(b - a, dtype=np.uint64)), a)
        for a, b in pairwise(cuts)
    ]
    since = random.integers(0, 120, 200)
    hits, wanted = holders(prints, np.arange(200), since, indexes[::-1]), []
    for new, lane in product(range(200), (0, 1)):
        own = [old for old in range(since[new], new) if (prints[old], lanes[old]) == (prints[new], lane)]
        wanted += [(new, old, lane) for old in {*own[:4], *own[-4:]}]
    assert sorted(zip(*(column.tolist() for column in hits[:3]), strict=True)) == sorted(wanted)


@pytest.mark.parametrize("rows", [1, 2, 3, 255, 256, 1_000])
def test_many_probes_find_what_each_finds_alone(rows):
    random = np.random.default_rng(rows)
    held, probes = (random.integers(0, 400, count).astype(np.uint64) << 55 for count in (rows, 600))
    indexes = [(np.sort(held | np.arange(rows, dtype=np.uint64)), 0)]
    askers, since = rows + np.arange(600), np.zeros(600, np.intp)

    def pairs(chosen):
        hits = holders(probes[chosen], askers[chosen], since[chosen], indexes)
        return sorted(zip(hits.new.tolist(), hits.old.tolist(), strict=True))

    assert pairs(slice(None)) == [pair for probe in range(600) for pair in pairs([probe])]


def test_the_checks_leave_a_tenth_of_the_rate_to_chance_matches(spam_detector, spam_filter):
    """Scores are -ln p, so a threshold that is ln(10/9) higher flags nine tenths as many."""
    detector = copy.copy(spam_detector).reset_threshold(texts := spam_filter.ham[-30:])
    own = detector.threshold_.scores
    assert own.max() - detector.score_samples(texts).max() == pytest.approx(np.log(10 / 9), abs=1e-3)


def test_chance_by_hand():
    chance = Chance.fit(np.array([0, 0, 13.0, 15.0, 90.0]), pairs=4_000)
    assert (chance.level, chance.in_pairs, chance.scale) == (12, 1000, pytest.approx((1 + 3 + 8 + 20) / 13))
    near, far, own = chance.p_values(
        np.full(3, 12 + 5 * chance.scale), np.array([0, 900, 900]), np.arange(3) == 2
    )
    assert near == pytest.approx(np.exp(-5) / 1000 * 100 * np.log(2**24 / 100) / 0.1)
    assert (far, own) == pytest.approx((10 * near, near / 100))


def test_the_threshold_is_saved(spam_detector, spam_filter, tmp_path):
    spam_detector.save(tmp_path / "guard")
    assert load(tmp_path / "guard", model=spam_filter.model).chance_ == spam_detector.chance_
    assert pickle.loads(pickle.dumps(spam_detector)).chance_ == spam_detector.chance_


@pytest.mark.parametrize("kind", ["pairs", "labels"])
def test_other_kinds_of_input_and_model(review_sample, kind):
    first = "the parcel from the harbour waits at the yellow counter until Friday"
    clean, fpr, rows = (
        review_sample.texts[:120],
        {0: 0.02},
        [f"{first}, so claim prize", f"{first}, so prize claim"],
    )

    def model(texts):
        found = [
            0.1 + 0.4 * ("prize" in str(text)) + 0.45 * ("claim prize" in str(text)) - 0.01 for text in texts
        ]
        return np.c_[found, np.full(len(texts), 0.01)] if kind == "labels" else found

    if kind == "pairs":
        clean, fpr = list(zip(clean, review_sample.texts[120:], strict=False)), 0.02
        rows = [(clean[0][0] * 2, text) for text in (*rows, "a wholly other question")]
    detector = AdversarialDetector(as_model(model, multi_label=kind == "labels"), fpr=fpr).fit(clean)
    found = detector.inspect(rows, memory=Memory())
    assert found[1].flag
    assert found[0].group == found[1].group
    assert "retry" not in [one.reason for one in found[2:]]


def test_other_detectors_are_refused(review_model, review_sample, tmp_path):
    with pytest.raises(InputError, match="needs an AdversarialDetector"):
        FGWSDetector(review_model).fit(review_sample.texts).inspect(["Good"], memory=tmp_path / "m")
    assert not (tmp_path / "m").exists()
