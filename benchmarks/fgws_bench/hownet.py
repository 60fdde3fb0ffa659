"""Lay a list of senses out as the files that OpenHowNet reads."""

import gzip
import json
import pickle
from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from fgws_detect.lexicons.hownet import find_hownet

HOWNET_LANGUAGES = ("en", "zh")
_SOURCES = {"ch": "senses_zh.jsonl.gz", "en": "senses_en_derived.jsonl.gz"}


def write_resources(senses: Iterable[tuple[str, Mapping[str, Any]]], folder: Path) -> Path:
    """Each sense comes with its language, "en" or "ch", and has a `word`, a `pos` and `sememes`."""
    entries = {}
    counts: Counter[str] = Counter()
    for index, (language, sense) in enumerate(senses):
        head, *others = sememes = [sememe.replace(" ", "_") for sememe in sense["sememes"]]
        counts.update(sememes)
        number = f"{index:012}"
        entries[number] = {
            "No": number,
            **dict.fromkeys(("en_word", "en_grammar", "ch_word", "ch_grammar"), ""),
            f"{language}_word": sense["word"],
            f"{language}_grammar": sense["pos"],
            "Def": "{" + head + (":" if others else "") + ",".join("{" + s + "}" for s in others) + "}",
        }
    resources = folder / "resources"
    resources.mkdir(parents=True, exist_ok=True)
    (resources / "sememe_all").write_bytes(pickle.dumps(dict(counts)))
    (resources / "HowNet_dict_complete").write_bytes(pickle.dumps(entries))
    (resources / "sememe_triples_taxonomy.txt").touch()
    return folder


def hownet_folder(data: Path, cache: Path) -> Path:
    """The benchmark data's early HowNet edition, in a folder that `--hownet` accepts."""
    folder = cache / "hownet"
    if find_hownet(folder):
        return folder
    senses = [
        (language, json.loads(line))
        for language, name in _SOURCES.items()
        for line in gzip.decompress((data / "lexicons/hownet" / name).read_bytes()).splitlines()
    ]
    return write_resources(((language, sense) for language, sense in senses if sense["sememes"]), folder)
