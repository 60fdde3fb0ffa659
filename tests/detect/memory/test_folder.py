import json
import os
import pickle
import shutil
import stat
from datetime import timedelta
from multiprocessing import get_context

import pytest

from fgws_detect import Memory
from fgws_detect.errors import InputError
from fgws_detect.memory import folder, segments

DAY = 86_400


def content(path):
    return {file.name: file.read_bytes() for file in path.iterdir()}


def reasons(detector, texts, memory, **more):
    return [one.reason for one in detector.inspect(texts, memory=memory, **more)]


def test_it_holds_no_text_and_is_private(spam_detector, traffic, tmp_path):
    for name in "ab":
        spam_detector.inspect(traffic, memory=tmp_path / name, senders=["somebody"] * len(traffic))
    stored = b"".join(content(tmp_path / "a").values()).lower()
    words = {word for word in " ".join([*traffic, "somebody"]).lower().split() if len(word) > 5}
    assert not [word for word in words - {"offsets", "entries", "replaces"} if word.encode() in stored]
    (first,), (second,) = (Memory(tmp_path / name)._place.segments().values() for name in "ab")
    assert not set(first.postings.tolist()) & set(second.postings.tolist())
    assert {stat.S_IMODE(file.stat().st_mode) for file in (tmp_path / "a").glob("[!.]*")} == {0o600}


def test_the_key_can_be_kept_apart(spam_detector, tries, tmp_path, monkeypatch):
    monkeypatch.setenv("FGWS_MEMORY_KEY", "a secret")
    in_process = Memory()
    for memory in (tmp_path / "m", in_process):
        spam_detector.inspect(tries.stopped, memory=memory)
    pickled = pickle.dumps(in_process)
    assert json.loads((tmp_path / "m/memory.json").read_text())["key"] is None
    assert in_process._key.hex().encode() not in pickled
    for memory in (tmp_path / "m", pickle.loads(pickled)):
        assert "retry" in reasons(spam_detector, tries.passing, memory)
    monkeypatch.setenv("FGWS_MEMORY_KEY", "another")
    for opening in (lambda: len(Memory(tmp_path / "m")), lambda: pickle.loads(pickled)):
        with pytest.raises(InputError, match="FGWS_MEMORY_KEY that it was made with"):
            opening()


@pytest.mark.parametrize("on_disk", [False, True])
def test_it_forgets_also_in_segments_that_are_not_merged(spam_detector, honest, tmp_path, on_disk):
    memory = Memory(tmp_path / "m" if on_disk else None, keep=timedelta(days=7))
    texts = [f"{honest[0]} {number}" for number in range(600)]
    spam_detector.inspect(texts, memory=memory, times=[0] * 200 + [3 * DAY] * 400)
    for day, left in ((7, 601), (9, 402), (11, 3)):
        spam_detector.inspect([honest[day]], memory=memory, times=[day * DAY])
        assert len(memory) == left


def test_neither_a_future_date_nor_a_shorter_keep_empties_it(spam_detector, tries, honest, tmp_path):
    spam_detector.inspect(tries.stopped, memory=Memory(tmp_path / "m", keep="30d"))
    spam_detector.inspect(honest[:1], memory=tmp_path / "m", times=["2999-01-01"])
    spam_detector.inspect(honest[1:2], memory=Memory(tmp_path / "m", keep="0.001s"))
    assert "retry" in reasons(spam_detector, tries.passing, tmp_path / "m")


def test_a_row_takes_at_most_650_bytes(spam_detector, spam_filter, tmp_path):
    texts = [f"{' '.join(spam_filter.ham[:30])} {number}" for number in range(100)]
    spam_detector.inspect(texts, memory=tmp_path / "m", senders=range(100))
    assert 60_000 < sum(map(len, content(tmp_path / "m").values())) < 100 * 650 + 3_000


def test_segments_stay_few():
    sizes = []
    for _ in range(200_000 // 7):
        sizes.append(range(7))
        count = segments.merged_tail(sizes)
        sizes[-count:] = [range(sum(map(len, sizes[-count:])))]
        assert len(sizes) <= 7


def _send(detector, texts, path):
    for text in texts:
        detector.inspect([text], memory=path)


def test_processes_share_it_and_lose_no_row(spam_detector, tries, honest, tmp_path):
    parts = tries.stopped, honest, [f"{text} Thanks." for text in honest]
    senders = [
        get_context("fork").Process(target=_send, args=(spam_detector, one, tmp_path / "m")) for one in parts
    ]
    for process in senders:
        process.start()
    for process in senders:
        process.join()
    assert len(Memory(tmp_path / "m")) == len({text for part in parts for text in part})
    assert "retry" in reasons(spam_detector, tries.passing, tmp_path / "m")


def _die_in(name, detector, texts, path):
    if name == "write_segment":
        folder.write_segment = lambda _, stream, __: (stream.write(b"ARROW1"), stream.flush(), os._exit(9))
    else:
        folder.Folder._delete = lambda _, names: names and os._exit(9)
    detector.inspect(texts, memory=path)


@pytest.mark.parametrize(("moment", "is_added"), [("write_segment", False), ("_delete", True)])
def test_a_killed_writer_adds_all_or_nothing(spam_detector, honest, tmp_path, moment, is_added):
    path = tmp_path / "m"
    spam_detector.inspect(honest[:5], memory=path)
    (
        process := get_context("fork").Process(
            target=_die_in, args=(moment, spam_detector, honest[5:8], path)
        )
    ).start()
    process.join()
    assert (process.exitcode, len(Memory(path))) == (9, 5 + 3 * is_added)
    spam_detector.inspect(honest[8:9], memory=path)
    assert (len(Memory(path)), len(content(path))) == (6 + 3 * is_added, 3)


def test_a_deleted_memory_starts_afresh(spam_detector, tries, tmp_path):
    memory = Memory(tmp_path / "m")
    spam_detector.inspect(tries.stopped, memory=memory)
    shutil.rmtree(tmp_path / "m")
    spam_detector.inspect(tries.stopped, memory=tmp_path / "m")
    assert "retry" in reasons(spam_detector, tries.passing, memory)


def test_what_is_no_memory_is_refused_and_left_alone(spam_detector, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    for path, message in {tmp_path: "holds other files", tmp_path / "notes.txt": "is a file"}.items():
        with pytest.raises(InputError, match=message):
            spam_detector.inspect(["Hello"], memory=path)
    assert content(tmp_path) == {"notes.txt": b"mine"}


@pytest.mark.parametrize(
    ("pattern", "change", "message"),
    [
        ("*.arrow", lambda data: data[:-20], "damaged.*delete it"),
        ("memory.json", lambda data: data[:-20], "damaged"),
        ("memory.json", lambda data: data.replace(b'"format": 1', b'"format": 2'), "upgrade fgws-detect"),
    ],
)
def test_a_damaged_or_later_memory_says_so(spam_detector, tmp_path, pattern, change, message):
    spam_detector.inspect(["Hello"], memory=tmp_path / "m")
    (file,) = (tmp_path / "m").glob(pattern)
    file.write_bytes(change(file.read_bytes()))
    with pytest.raises(InputError, match=message):
        spam_detector.inspect(["Hello"], memory=tmp_path / "m")


@pytest.mark.parametrize(
    "options", [{"keep": "7"}, {"keep": "0d"}, {"keep": 7}, {"keep": "-1h"}, {"max_rows": 0}]
)
def test_bad_settings(options):
    with pytest.raises(InputError, match=next(iter(options))):
        Memory(**options)
