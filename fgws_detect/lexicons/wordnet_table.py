"""A WordNet's synonyms and antonyms as a compact table, and how one is derived from an NLTK reader."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from .parts_of_speech import PartOfSpeech

_NLTK_POS = {"NOUN": "n", "VERB": "v", "ADJ": "a", "ADV": "r"}
_SLURS = "ethnic_slur.n.01"


class Sense(NamedTuple):
    """One meaning of a lemma."""

    uses: int
    """How often WordNet's tagged corpus uses the lemma in this meaning."""
    synonyms: tuple[tuple[str, int], ...]
    """Each synonym, with the rank (from 0) of this meaning among that synonym's own."""


class WordNet:
    """A table with a line for each lemma and part of speech.

    The line is `POS lemma`, a tab, the senses from the commonest on, separated by `|`, a tab, and the antonyms.
    A sense is `uses,synonym:rank,synonym:rank`. Lines are parsed when asked for, so loading is quick.
    """

    def __init__(self, table: str) -> None:
        self._entries = dict(line.split("\t", 1) for line in table.splitlines())

    @classmethod
    def from_nltk(cls, reader: Any) -> "WordNet":
        """Derive the table from `nltk.corpus.wordnet` or a reader like it. Takes about a minute."""
        return cls("\n".join(_lines(reader)))

    def table(self) -> str:
        return "\n".join(f"{key}\t{entry}" for key, entry in self._entries.items())

    def senses(self, lemma: str, pos: PartOfSpeech) -> list[Sense]:
        entry = self._entries.get(f"{pos} {lemma}")
        return [_parse_sense(sense) for sense in entry.split("\t")[0].split("|")] if entry else []

    def synonyms(self, lemma: str, pos: PartOfSpeech) -> list[str]:
        """The synonyms in every sense."""
        return list(dict.fromkeys(word for sense in self.senses(lemma, pos) for word, _ in sense.synonyms))

    def antonyms(self, lemma: str, pos: PartOfSpeech) -> list[str]:
        antonyms = self._entries.get(f"{pos} {lemma}", "\t").split("\t")[1]
        return antonyms.split(",") if antonyms else []


def _parse_sense(sense: str) -> Sense:
    uses, *synonyms = sense.split(",")
    pairs = (synonym.rpartition(":") for synonym in synonyms)
    return Sense(int(uses), tuple((word, int(rank)) for word, _, rank in pairs))


def _is_plain(name: str) -> bool:
    return name.islower() and name.count("_") <= 1 and name.replace("_", "").replace("-", "").isalpha()


def _lines(reader: Any) -> Iterator[str]:
    for pos, code in _NLTK_POS.items():
        meanings = {name: _meanings(reader, name, code) for name in reader.all_lemma_names(code)}
        ranks = {(name, m.synset()): rank for name in meanings for rank, m in enumerate(meanings[name])}
        for name in sorted(filter(_is_plain, meanings)):
            senses = [_sense_cells(lemma, ranks) for lemma in meanings[name]]
            opposites = (other.name() for lemma in meanings[name] for other in lemma.antonyms())
            antonyms = sorted(set(filter(_is_plain, opposites)))
            if antonyms or any(len(cells) > 1 for cells in senses):
                line = f"{pos} {name}\t{'|'.join(map(','.join, senses))}\t{','.join(antonyms)}"
                yield line.replace("_", " ")


def _meanings(reader: Any, name: str, code: str) -> list[Any]:
    # NLTK can list a synset twice, when the name is also an inflection of another lemma in it.
    by_synset = {lemma.synset(): lemma for lemma in reader.lemmas(name, code) if lemma.name() == name}
    return [
        lemma
        for synset, lemma in by_synset.items()
        if all(domain.name() != _SLURS for domain in synset.usage_domains())
    ]


def _sense_cells(lemma: Any, ranks: dict[tuple[str, Any], int]) -> list[str]:
    synset = lemma.synset()
    others = (n for n in synset.lemma_names() if n != lemma.name() and _is_plain(n) and (n, synset) in ranks)
    return [str(lemma.count()), *(f"{name}:{ranks[name, synset]}" for name in others)]
