"""How fast the normaliser is on one core: on clean text, on a megabyte of it, and on text made to be slow."""

import random
import string
import time
from pathlib import Path
from typing import Any

from fgws_detect import TextNormalizer

from ..context import Context
from ..datasets import load_split

PROSE_SIZES, SIZES = (100_000, 1_000_000), (10_000, 100_000)
REPEATS = {
    "en": ["a", "a ", "a.", "@", "a*", "1", "\u200b", "a\u200b", "\u202ea", "a\u0336", "\u0301",
           "еa ", "ｇ", "<a ", "b4d ", "wonder ful ", "terible "],
    "zh": ["好", "好*", "好 ", "zd好", "體", "今夭", "，"],
}  # fmt: skip
CLEAN = {"en": ("sst2", "ag_news", "vader_tweets"), "zh": ("waimai",)}


def seconds(normalizer: TextNormalizer, texts: list[Any]) -> float:
    start = time.process_time()
    normalizer.explain(texts)
    return time.process_time() - start


def gibberish(language: str, size: int) -> str:
    alphabet = (
        string.ascii_lowercase + "    " if language == "en" else [chr(code) for code in range(0x4E00, 0x9FA0)]
    )
    return "".join(random.Random(size).choices(alphabet, k=size))


def study(data: Path, language: str) -> dict[str, Any]:
    normalizer = TextNormalizer(language)
    figures: dict[str, Any] = {"start_seconds": round(seconds(normalizer, ["a wodnerful flim, 今夭"]), 2)}
    for name in CLEAN[language]:
        # The texts that are timed are new to it, as in a stream that has been running for a moment.
        seconds(normalizer, load_split(data, name, "validation")[0])
        texts = load_split(data, name, "train")[0]
        figures[f"{name}_per_second"] = round(len(texts) / seconds(normalizer, texts), -1)
    prose = " ".join(map(str, load_split(data, CLEAN[language][0], "train")[0])) * 5
    long_texts = {
        "prose": [prose[:size] for size in PROSE_SIZES],
        "gibberish": [gibberish(language, size) for size in SIZES],
    }
    long_texts |= {ascii(unit): [unit * (size // len(unit)) for size in SIZES] for unit in REPEATS[language]}
    figures["seconds_by_characters"] = {
        name: {len(text): round(seconds(normalizer, [text]), 2) for text in texts}
        for name, texts in long_texts.items()
    }
    return figures


def run(context: Context) -> dict[str, Any]:
    return {language: study(context.data, language) for language in CLEAN}
