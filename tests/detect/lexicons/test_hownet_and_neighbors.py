import gzip
from pathlib import Path

import pytest

from fgws_bench.hownet import write_resources
from fgws_detect.errors import InputError
from fgws_detect.lexicons import neighbors
from fgws_detect.lexicons.hownet import load_hownet
from fgws_detect.lexicons.neighbors import load_neighbors

VECTORS = "good 1 0\nFine 0.9 0.1\nnice 0.6 0.8\nbad -1 0\n"


def test_hownet_synonyms_have_the_same_sememes_and_part_of_speech(tmp_path, capsys):
    groups = [
        ("adj", ["value|值", "good|好"], "good fine superb"),
        ("adj", ["value|值", "good|好", "very|很"], "perfect"),
        ("adj", ["value|值", "thin|细"], "fine"),
        ("noun", ["value|值", "good|好"], "virtue"),
        ("noun", ["place|地方", "ProperName|专"], "paris lyon"),
    ]
    senses = [
        ("en", {"word": w, "pos": pos, "sememes": s}) for pos, s, words in groups for w in words.split()
    ]
    hownet = load_hownet(write_resources(senses, tmp_path) / "resources")
    assert hownet.synonyms("good", "ADJ") == ["superb", "fine"]
    assert hownet.synonyms("paris", "NOUN") == hownet.synonyms("good", "NOUN") == []
    assert capsys.readouterr().out == ""


def test_damaged_hownet_data_gets_one_line(tmp_path):
    (write_resources([], tmp_path) / "resources/sememe_all").write_bytes(b"junk")
    with pytest.raises(InputError, match="damaged"):
        load_hownet(tmp_path)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("glove.txt", VECTORS.encode()),
        ("fasttext.vec", ("\ufeff4 2\n" + VECTORS + "\n").replace("\n", " \r\n").encode()),
        ("glove.txt.gz", gzip.compress(VECTORS.encode(), mtime=0)),
        ("lists.json", b'{"good": ["good", "fine", "nice"]}'),
    ],
)
def test_files_of_neighbours(name, content, tmp_path):
    (tmp_path / name).write_bytes(content)
    source = load_neighbors(tmp_path / name)
    assert source.nearest(["good", "odd"], count=5) == {"good": ["fine", "nice"], "odd": []}
    assert source.nearest(["good"], count=1, vocabulary=["nice", "bad", "odd"]) == {"good": ["nice"]}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", b""),
        ("a.txt", b"good 1 0\nfine 1\n"),
        ("a.json", b"[1]"),
        ("a.txt.gz", b"x"),
        ("a.vec", None),
    ],
)
def test_bad_files_of_neighbours_are_named(name, content, tmp_path):
    if content is not None:
        (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=name):
        load_neighbors(tmp_path / name)


def test_an_encoder_gives_neighbours_of_any_word_and_keeps_its_table(monkeypatch, tmp_path):
    monkeypatch.setattr(neighbors, "COMMON_WORDS", 50)
    monkeypatch.setattr("huggingface_hub.constants.HF_ASSETS_CACHE", str(tmp_path))
    source = load_neighbors("sentence-transformers/all-MiniLM-L6-v2")
    found = source.nearest(["film", "automobiles"], count=1, vocabulary=["movie", "car", "the", "film"])
    assert found == {"film": ["movie"], "automobiles": ["car"]}
    assert len(list(Path(tmp_path).rglob("*.npy"))) == 1
