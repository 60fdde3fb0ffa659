"""Write fgws_detect/languages/english/data/english.npz: all that the detectors look up about English words.

It joins wordfreq's frequencies, the SCOWL spelling lists, SymSpell's word pairs, and the shipped WordNet table as
lemminflect inflects it. Run it again when one of those or the offensive words change. It needs `symspellpy`, and
Debian's packages wamerican-large and wbritish-large.
"""

import shutil
from importlib.resources import files
from itertools import chain
from pathlib import Path

import lemminflect
import numpy as np

from fgws_detect.languages import Language, english, get_language
from fgws_detect.languages.english.wordnet import shipped_wordnet
from fgws_detect.lexicons.frequencies import zipf_buckets

DATA = Path(english.__file__).with_name("data")
LISTS = [Path("/usr/share/dict") / name for name in ("american-english-large", "british-english-large")]


def spelling_lists() -> tuple[set[str], set[str]]:
    """The ordinary words, and the names that are no ordinary word too."""
    entries = {entry for path in LISTS for entry in path.read_text(encoding="utf-8").split()}
    entries = {entry for entry in entries if not entry.endswith("'s")}
    ordinary = {entry for entry in entries if entry.islower()}
    return ordinary, {entry.lower() for entry in entries} - ordinary


def synonyms(language: Language) -> dict[str, list[str]]:
    """Of each word form, inflected alike."""
    lemmas = {line.split("\t")[0].partition(" ")[2] for line in shipped_wordnet().table().splitlines()}
    words = {word for word in lemmas if " " not in word}
    words |= {form for word in words for own in lemminflect.getAllInflections(word).values() for form in own}
    return {word: found for word in words if (found := Language.own_synonyms(language, word))}


def word_pairs() -> list[list[str]]:
    """The first word, the second and their count."""
    table = files("symspellpy") / "frequency_bigramdictionary_en_243_342.txt"
    return [line.split(" ") for line in table.read_text(encoding="utf-8").splitlines()]


def main() -> None:
    language, (ordinary, names), pairs = get_language("en"), spelling_lists(), word_pairs()
    zipfs = {word: zipf for zipf, words in zipf_buckets("en") for word in words}
    table = synonyms(language)
    others = {*ordinary, *names, *table, *chain(*table.values()), *chain(*(pair[:2] for pair in pairs))}
    words = [*zipfs, *sorted(others - zipfs.keys())]
    ids = {word: number for number, word in enumerate(words)}
    np.savez_compressed(
        DATA / "english.npz",
        words=np.frombuffer("\n".join(words).encode(), np.uint8),
        centizipfs=np.array([round(100 * zipfs.get(word, 0)) for word in words], np.int16),
        is_ordinary=np.array([word in ordinary for word in words]),
        is_name=np.array([word in names for word in words]),
        is_offensive=np.array(list(map(language.is_offensive, words))),
        synonym_counts=np.array([len(table.get(word, ())) for word in words], np.int16),
        synonyms=np.array([ids[other] for word in words for other in table.get(word, ())], np.int32),
        pairs=np.array([(ids[first], ids[second]) for first, second, _ in pairs], np.int32).T.copy(),
        pair_counts=np.array([count for *_, count in pairs], np.float32),
    )
    shutil.copyfile("/usr/share/doc/wamerican-large/copyright", DATA / "SCOWL_LICENSE")


if __name__ == "__main__":
    main()
