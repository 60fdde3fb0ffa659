"""A memory of each format still opens, and its rows are found. Each was made once, of `STORED` at the time 0."""

import pickle
import shutil

import pytest
from released_models import FIXTURES

from fgws_detect import Memory

STORED = [
    "Congratulations, you have won a free cash prize, call now to claim it before the harbour festival ends",
    "The orchard is lovely in autumn, so come over with the children on Sunday afternoon",
]
GROUPS = {1: ["ge875b4608c51dbb1", "g41acf117cc216ce6"]}


@pytest.mark.parametrize("is_pickled", [False, True])
@pytest.mark.parametrize("format", GROUPS)
def test_a_stored_memory(spam_detector, tmp_path, format, is_pickled):
    shutil.copytree(FIXTURES / f"memories/{format}", tmp_path, dirs_exist_ok=True)
    memory = (
        pickle.loads((tmp_path / "memory.pickle").read_bytes()) if is_pickled else Memory(tmp_path / "folder")
    )
    assert [one.group for one in spam_detector.inspect(STORED, memory=memory, times=[1, 1])] == GROUPS[format]
    assert len(memory) == 2
    copies = [f"Hello. {text}" for text in STORED]
    assert [one.group for one in spam_detector.inspect(copies, memory=memory, times=[2, 2])] == GROUPS[format]
