"""Labelled data sets, laid out as `FOLDER/NAME/SPLIT.jsonl.gz`."""

import gzip
import json
import re
from pathlib import Path
from typing import Any

from fgws_detect.text import Text


def read_records(path: Path) -> list[dict[str, Any]]:
    with (gzip.open if path.suffix == ".gz" else open)(path, "rb") as lines:
        return [json.loads(line) for line in lines]


def load_split(data: Path, name: str, split: str) -> tuple[list[Text], list[int]]:
    rows = read_records(data / name / f"{split}.jsonl.gz")
    texts = [(row["text"], row["text_pair"]) if "text_pair" in row else row["text"] for row in rows]
    return texts, [row["label"] for row in rows]


def imdb_sentences(data: Path) -> list[str]:
    """The distinct sentences of IMDb's reviews that have 3 to 50 words: a long stream of short, real texts."""
    reviews = (
        text for split in ("train", "validation", "test") for text in load_split(data, "imdb", split)[0]
    )
    pieces = (piece.strip() for text in reviews for piece in re.split(r"(?<=[.!?])\s|<br />", str(text)))
    return list(dict.fromkeys(piece for piece in pieces if 3 <= len(piece.split()) <= 50))
