"""The shuffles that Beam and Spark share, run by a few lines of Python, against one process."""

import pickle
import shutil
from collections import Counter, defaultdict
from random import Random

import numpy as np
import pytest

from fgws_detect import Memory
from fgws_detect.errors import FGWSError, InputError
from fgws_detect.memory.arrivals import Arrivals
from fgws_detect.reporting.scoring import Remembering
from fgws_pipelines import matching
from fgws_pipelines.matching import Matching

DAY = 86_400


def shuffled(stage):
    groups, messages = defaultdict(list), [one for source in stage.sources for one in source]
    for name, key, content in Random(0).sample(messages, len(messages)):
        if name == stage.name:
            groups[key].append(content)
    return [one for group in groups.items() for one in stage.run(*group)]


def judged(memory, rows, rule, cuts, apply=shuffled):
    shuffles = Matching(Remembering(memory))
    parts = (rows.take(own) for own in np.split(np.arange(len(rows)), cuts))
    sent = [one for batch, part in enumerate(parts) for one in shuffles.sent(batch, part, rule, batch)]
    finish, remember = shuffles.stages(sent, apply)
    found = sorted(apply(finish), key=lambda one: one[0])
    for _ in range(2):  # as a runner may
        apply(remember)
    return np.concatenate([entries for _, entries, _ in found])


def fingerprints(detector, memory, texts, times, senders=None):
    return detector._alone(texts, Arrivals(memory._key, times, senders))[1]


@pytest.mark.parametrize("seed", range(5))
def test_any_cuts_give_the_entries_and_the_memory_of_one_process(
    inbox, spam_detector, tmp_path, monkeypatch, seed
):
    random, rule = Random(seed), spam_detector._rule()
    monkeypatch.setattr(matching, "BLOCK_ROWS", random.choice([11, 40, 1000]))
    monkeypatch.setattr(matching, "_SPAN", random.choice([50, 10**6]))
    ours, theirs = (Memory(inbox.memory(tmp_path / name), keep="3d") for name in "ab")
    known = [row["text"] for night in inbox.nights for row in night if row["text"]]
    for start, count in ((0, 100), (1, 0), (1, 90), (2, 1), (3, 100)):
        times = [DAY * (start + random.randrange(20) / 10) for _ in range(count)]
        senders = random.choices(["a", "b", None], k=count)
        rows = fingerprints(spam_detector, ours, random.choices(known, k=count), times, senders)
        found = judged(ours, rows, rule, sorted(random.choices(range(count + 1), k=4)))
        expected = theirs._judge(rows, rule)
        names = [name for name in found.dtype.names if name != "group_began"]
        assert found[names].tolist() == expected[names].tolist()
        assert len(ours) == len(theirs)
    assert (found["p_value"] < 1).any()


def test_a_fingerprint_that_all_rows_share_costs_no_more_for_each(
    spam_detector, spam_filter, tmp_path, monkeypatch
):
    def most_bytes(count):
        def apply(stage):
            for name, key, content in (one for source in stage.sources for one in source):
                loads[name, key] += len(content) * (name == stage.name)
            return shuffled(stage)

        loads, memory = Counter(), Memory(tmp_path / str(count))
        texts = [f"{spam_filter.spam[10]} {number}" for number in range(count)]
        rows = fingerprints(spam_detector, memory, texts, None, ["one"] * count)
        assert len(set(judged(memory, rows, spam_detector._rule(), [], apply)["group"])) == 1
        return {step: max(size for (name, _), size in loads.items() if name == step) for step, _ in loads}

    monkeypatch.setattr(matching, "BLOCK_ROWS", 200)
    few, many = most_bytes(400), most_bytes(1600)
    assert all(many[step] < 4.5 * few[step] for step in few)
    assert all(many[step] < 1.5 * few[step] for step in ("choose", "fetch", "compare"))


def test_work_that_is_redone_on_a_changed_memory_fails(inbox, spam_detector, tmp_path):
    def apply(stage):
        if stage.name != "order":
            return shuffled(stage)
        early = [one for one in shuffled(stage) if one[0] == "settle"]
        spam_detector.inspect(["Hello there"], memory=memory)
        return early + [one for one in shuffled(stage) if one[0] != "settle"]

    memory = Memory(tmp_path / "m")
    with pytest.raises(FGWSError, match="the memory changed"):
        judged(memory, fingerprints(spam_detector, memory, ["Fine"], None), spam_detector._rule(), [], apply)


def test_the_key_does_not_travel_and_a_worker_without_the_folder_says_so(tmp_path):
    shuffles = Matching(Remembering(memory := Memory(tmp_path / "m")))
    shipped = pickle.dumps(shuffles)
    assert pickle.loads(shipped).key == memory._key
    assert memory._key not in shipped
    assert memory._key.hex().encode() not in shipped
    shutil.rmtree(tmp_path / "m")
    with pytest.raises(InputError, match="shared disk"):
        pickle.loads(shipped).open()
