"""Write fgws_detect/languages/chinese/data/chinese_ngrams.npz: how common runs of one to three characters are.

They come from open-gram's model of word trigrams, with `wordfreq`'s more colloquial words mixed in. The model
is of characters because a disguise upsets word segmentation. Needs Debian's sunpinyin-data and sunpinyin-utils.
"""

import math
import struct
import subprocess
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import wordfreq

from fgws_detect.languages.chinese.ngrams import BREAK, OTHER, STEPS_PER_POWER, symbols

OUT = Path(__file__).parent.parent / "fgws_detect/languages/chinese/data/chinese_ngrams.npz"
SOURCE = next(Path("/usr/lib").glob("*/sunpinyin/data"))
WORDFREQ_SHARE = 0.25
KEPT = {2: 350_000, 3: 500_000}

Shares = dict[str, float]


def open_gram_words() -> list[str]:
    data = (SOURCE / "pydict_sc.bin").read_bytes()
    _, _, offset = struct.unpack_from("<3I", data)
    words = data[offset:].decode("utf-32-le").split("\0")
    return [symbols(word) or OTHER for word in words]


def word_ngrams() -> Iterator[tuple[list[str], float]]:
    """Each listed run of words with its joint probability."""
    words = open_gram_words()
    joint: dict[tuple[int, ...], float] = {(): 1.0}
    command = ["tslminfo", "-v", "-p", str(SOURCE / "lm_sc.t3g")]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as dump:
        for line in dump.stdout or ():
            if line.startswith("\\"):
                order = int(line[1])
            elif order:
                cells = line.split()
                ids = tuple(map(int, cells[:order]))
                share = joint[ids[:-1]] * float(cells[order])
                if order < 3:
                    joint[ids] = share
                yield [words[i] for i in ids], share


def add(shares: Shares, words: list[str], share: float) -> None:
    """Count the runs of characters that reach from the first of these words to the last."""
    text = "".join(words)
    for start in range(len(words[0])):
        for end in range(max(start, len(text) - len(words[-1])) + 1, min(start + 3, len(text)) + 1):
            shares[text[start:end]] += share


def character_shares() -> Shares:
    shares: Shares = defaultdict(float)
    for words, share in word_ngrams():
        add(shares, words, share * (1 - WORDFREQ_SHARE))
    for word, share in wordfreq.get_frequency_dict("zh").items():
        if symbols(word) == word and BREAK not in word:
            add(shares, [word], share * WORDFREQ_SHARE)
    total = sum(share for gram, share in shares.items() if len(gram) == 1)
    return {gram: share / total for gram, share in shares.items()}


def prune(shares: Shares) -> Shares:
    """Keep the runs that the shorter ones predict worst."""
    kept = {gram: share for gram, share in shares.items() if len(gram) == 1}
    for order, count in KEPT.items():
        worth = {}
        for gram, share in shares.items():
            if len(gram) == order and gram[:-1] in kept and gram[1:] in kept:
                expected = kept[gram[:-1]] * kept[gram[1:]] / kept.get(gram[1:-1], 1.0)
                worth[gram] = share * math.log1p(share / expected)
        kept |= {gram: shares[gram] for gram in sorted(worth, key=worth.__getitem__, reverse=True)[:count]}
    return kept


def main() -> None:
    kept = prune(character_shares())
    arrays = {}
    for order in (1, 2, 3):
        grams = sorted(gram for gram in kept if len(gram) == order)
        # One row for each place in the run, which compresses far better than one row for each run.
        arrays[f"codes{order}"] = np.array(
            [[ord(gram[i]) for gram in grams] for i in range(order)], np.uint16
        )
        rarity = -STEPS_PER_POWER * np.log10([kept[gram] for gram in grams])
        arrays[f"rarity{order}"] = rarity.round().clip(max=255).astype(np.uint8)
    np.savez_compressed(OUT, allow_pickle=False, **arrays)


if __name__ == "__main__":
    main()
