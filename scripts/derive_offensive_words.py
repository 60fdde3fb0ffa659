"""Write fgws_detect/lexicons/data/offensive_words.json.gz and its licences.

Run it in a folder where `npm install naughty-words@1.2.0 cuss@2.2.0` was run. NLTK must find WordNet 3.0 (see
NLTK_DATA). The model-written lists are in offensive_words.toml, beside this script.
"""

import gzip
import json
import re
import tomllib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import lemminflect
from nltk.corpus import wordnet

from fgws_detect.languages.english.arrays import english_words

DATA = Path(__file__).parents[1] / "fgws_detect/lexicons/data"
PACKAGES = Path("node_modules")
CUSS_FILES = {"en": "index", "es": "es", "fr": "fr", "it": "it", "pt": "pt"}
USAGE_DOMAINS = {"obscenity.n.02", "ethnic_slur.n.01", "disparagement.n.01"}
# A word counts if its commonest sense is one of these, or a kind of one.
TOPICS = """
    sexual_activity.n.01 sexual_desire.n.01 reproductive_organ.n.01 erogenous_zone.n.01 buttocks.n.01 prostitute.n.01
    libertine.n.01 pervert.n.01 adulteress.n.01 body_waste.n.01 drug_of_abuse.n.01 drug_addict.n.01 drunkard.n.01
    unpleasant_person.n.01 simpleton.n.01 homicide.n.01 murder.v.01 sleep_together.v.01 masturbate.v.01 rape.v.01
"""
SPARED_TOPICS = "alcohol.n.01 tobacco.n.01"
# The sources and the inflections bring in these, which nobody takes amiss.
EVERYDAY = """
    off offs behind boy boys bore bores bored boring suit suits suited junior generic rip rips ripped ripping sneak
    kissing dirt fooled fooling crept creeping damning broader broadest camping camps welfare nigerian nigerians
"""
NOTICE = """offensive_words.json.gz is adapted from these works, as scripts/derive_offensive_words.py shows.

List of Dirty, Naughty, Obscene, and Otherwise Bad Words, (c) 2012-2020 Shutterstock, Inc.
    (https://github.com/LDNOOBW/List-of-Dirty-Naughty-Obscene-and-Otherwise-Bad-Words), under Creative Commons
    Attribution 4.0 (https://creativecommons.org/licenses/by/4.0/).
WordNet 3.0, whose licence is in languages/english/data/WORDNET_LICENSE.
cuss (https://github.com/words/cuss), under this licence:

"""


def cuss(name: str, least: int) -> set[str]:
    """Its ratings run from 0, for a word that is seldom profane, to 2."""
    source = (PACKAGES / "cuss" / f"{name}.js").read_text(encoding="utf-8")
    entries = re.findall(r"^  '?([^'\n]+)'?: (\d)", source, re.MULTILINE)
    return {word.lower() for word, rating in entries if int(rating) >= least}


def from_wordnet() -> Iterator[str]:
    for synset in wordnet.all_synsets():
        if USAGE_DOMAINS & {domain.name() for domain in synset.usage_domains()}:
            yield from synset.lemma_names()
    for synset in kinds_of(TOPICS) - kinds_of(SPARED_TOPICS):
        yield from (name for name in synset.lemma_names() if wordnet.synsets(name)[0] == synset)


def kinds_of(names: str) -> set[Any]:
    topics = map(wordnet.synset, names.split())
    return {synset for topic in topics for synset in (topic, *topic.closure(lambda kind: kind.hyponyms()))}


def inflected(words: Iterable[str]) -> set[str]:
    """With their English inflections, less those that belong to another word, as "spiced" does."""
    found = set(words)
    for word in [word for word in found if word.isalpha()]:
        listed = {form for forms in lemminflect.getAllInflections(word).values() for form in forms}
        guessed = {
            form
            for pos in ("NOUN", "VERB")
            for forms in lemminflect.getAllInflectionsOOV(word, pos).values()
            for form in forms
            if len(form) > 3 and not lemminflect.getAllLemmas(form)
        }
        clipped = {form[:-1] for form in listed | guessed if form.endswith("ing")}
        found |= listed | guessed | (clipped - english_words().ordinary)
    return found


def main() -> None:
    narrow: dict[str, set[str]] = defaultdict(set)
    wide: dict[str, set[str]] = defaultdict(set)
    for code, lists in tomllib.loads(
        Path(__file__).with_name("offensive_words.toml").read_text("utf-8")
    ).items():
        narrow[code], wide[code] = (
            {word.replace("_", " ") for word in lists[k].split()} for k in ("narrow", "wide")
        )
    for path in (PACKAGES / "naughty-words").glob("*.json"):
        if len(path.stem) <= 3:
            code = "nb" if path.stem == "no" else path.stem
            # Where we have no list of our own, this one has to serve for both.
            words = {word.lower() for word in json.loads(path.read_text("utf-8"))}
            (wide if code in wide else narrow)[code] |= words
    for code, name in CUSS_FILES.items():
        wide[code] |= cuss(name, 1)
    english = english_words()
    ordinary, names = english.ordinary, frozenset(english.index.where(english.is_name))
    narrow["en"] = inflected(narrow["en"]) | {w for w in cuss("index", 2) - ordinary - names if len(w) > 4}
    wide["en"] = inflected(wide["en"] | {name.lower().replace("_", " ") for name in from_wordnet()})
    narrow["en"] -= set(EVERYDAY.split())
    wide["en"] -= set(EVERYDAY.split())
    table = {code: [sorted(narrow[code]), sorted(wide[code] - narrow[code])] for code in sorted(narrow)}
    packed = gzip.compress(json.dumps(table, ensure_ascii=False).encode(), mtime=0)
    (DATA / "offensive_words.json.gz").write_bytes(packed)
    (DATA / "OFFENSIVE_WORDS_SOURCES").write_text(NOTICE + (PACKAGES / "cuss/license").read_text("utf-8"))


if __name__ == "__main__":
    main()
