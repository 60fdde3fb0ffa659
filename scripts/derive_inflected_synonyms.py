"""Derive the table of English word forms and their synonyms from the shipped WordNet table and lemminflect.

Run it again whenever either changes: python scripts/derive_inflected_synonyms.py
"""

import gzip
from pathlib import Path

import lemminflect

from fgws_detect.languages import Language, english, get_language
from fgws_detect.languages.english.wordnet import shipped_wordnet


def main() -> None:
    language = get_language("en")
    lemmas = {line.split("\t")[0].partition(" ")[2] for line in shipped_wordnet().table().splitlines()}
    words = {word for word in lemmas if " " not in word}
    words |= {form for word in words for own in lemminflect.getAllInflections(word).values() for form in own}
    rows = ((word, Language.own_synonyms(language, word)) for word in sorted(words))
    table = "\n".join(f"{word}\t{' '.join(synonyms)}" for word, synonyms in rows if synonyms)
    path = Path(english.__file__).with_name("data") / "inflected_synonyms.tsv.gz"
    path.write_bytes(gzip.compress(table.encode(), mtime=0))


if __name__ == "__main__":
    main()
