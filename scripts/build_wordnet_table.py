"""Derive the shipped synonym table from WordNet 3.0, which NLTK must find (see NLTK_DATA)."""

import gzip
from pathlib import Path

from nltk.corpus import wordnet

from fgws_detect.lexicons.wordnet_table import WordNet

TARGET = Path(__file__).parents[1] / "fgws_detect/languages/english/data/wordnet.tsv.gz"

if __name__ == "__main__":
    TARGET.write_bytes(gzip.compress(WordNet.from_nltk(wordnet).table().encode(), mtime=0))
