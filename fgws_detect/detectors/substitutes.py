"""FGWS's rewriting step: each rare word becomes its most frequent synonym."""

import math
import os
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from functools import cached_property
from itertools import chain, compress, islice
from typing import Any

import numpy as np

from fgws_detect.caching import BatchCache
from fgws_detect.errors import InputError
from fgws_detect.languages import Language, get_language
from fgws_detect.lexicons.frequencies import log_counts
from fgws_detect.lexicons.hashing import hashes_of
from fgws_detect.lexicons.neighbors import ListedNeighbors, load_neighbors
from fgws_detect.lexicons.thesaurus import Thesaurus, as_thesaurus
from fgws_detect.lexicons.word_list import WordList
from fgws_detect.memory import ragged
from fgws_detect.text import Edit, Edits, Text, as_texts
from fgws_detect.text.batch import Batch

from .options import WordOptions
from .rare_terms import WordCounts, common_terms, kept_counts, sides_of

_TEXTS_AT_ONCE, _LONGEST_WORD = 2_048, 40
_WORDS_WITH_NEIGHBORS = 50_000
_NEIGHBORS_WITHOUT_SYNONYMS = 8


class Substitutes:
    """For any word, its most frequent candidate, provided that this is more frequent than the word.

    Frequencies are φ = ln(1 + count) where `counts` are given, and Zipf values otherwise. The shipped thesaurus
    is consulted on demand. The user's own sources are boiled down to `table` once, so that it can be saved.
    """

    def __init__(
        self,
        language: Language,
        counts: dict[str, int] | None = None,
        *,
        table: Mapping[str, str] | None = None,
        shipped: bool = True,
        allow: Collection[str] = (),
    ) -> None:
        self.language, self.counts, self.shipped = language, counts, shipped
        self.table, self.allow = dict(table or {}), frozenset(allow)
        self.frequencies = language.frequencies() if counts is None else log_counts(counts)
        self._swaps: BatchCache[str, tuple[float, str] | None] = BatchCache()

    @classmethod
    def build(cls, language: Language, counts: dict[str, int] | None, options: WordOptions) -> "Substitutes":
        thesaurus, neighbors = as_thesaurus(options.synonyms), options.neighbors
        terms = [options.allow] if isinstance(options.allow, str) else options.allow
        allowed = [word for term in terms for word in language.lowercase_words(term)]
        built = cls(language, counts, shipped=thesaurus is None, allow=allowed)
        if thesaurus is not None:
            words = dict.fromkeys(chain(language.frequencies(), counts or ()))
            built._tabulate((word, language.synonyms(word, thesaurus)) for word in words)
        if neighbors is not None:
            built._tabulate(built._neighbor_lists(neighbors, thesaurus or language.thesaurus()).items())
        return built

    def delta(self, percentile: float) -> float:
        """The frequency at a percentile of the vocabulary's word types."""
        if not 0 <= percentile <= 100:
            raise InputError(f"percentile must lie between 0 and 100, not {percentile}")
        return float(np.percentile(list(self.frequencies.values()), percentile))

    def edits(self, texts: list[Text], delta: float) -> list[Edits]:
        """For each text, every word whose frequency is under `delta` replaced; the rarest comes first."""
        parts = (texts[start : start + _TEXTS_AT_ONCE] for start in range(0, len(texts), _TEXTS_AT_ONCE))
        return [edits for own in parts for edits in self.edits_of(self.language.batch(own), own, delta)]

    def edits_of(self, batch: Batch, texts: list[Text], delta: float) -> list[Edits]:
        """The same for the tokens of a batch, whose offsets are those of `texts`."""
        (used,), words = np.bincount(batch.ids).nonzero(), batch.words
        spelt = list(map(words.__getitem__, used.tolist()))
        swaps = list(map(self._swaps.covering(spelt, self._look_up).__getitem__, spelt))
        best = dict(zip(compress(used.tolist(), swaps), filter(None, swaps), strict=True))
        rarities = np.full(len(words), np.inf)
        rarities[list(best)] = [rarity for rarity, _ in best.values()]
        (tokens,) = (rarities < delta)[batch.ids].nonzero()
        rare = batch.only(tokens[np.lexsort((batch.spans[tokens, 0], rarities[batch.ids[tokens]]))])
        edits = self.language.substitute_all(texts, rare, [best[word][1] for word in rare.ids.tolist()])
        found: list[list[Edit]] = [[] for _ in texts]
        for row, edit in zip(rare.owners.tolist(), edits, strict=True):
            found[row].append(edit)
        return list(map(tuple, found))

    def _look_up(self, words: list[str]) -> list[tuple[float, str] | None]:
        """The frequency and the substitute of each lower-case word that has one."""
        commonest = self._commonest_synonyms(words) if self.shipped else {}
        swaps: list[tuple[float, str] | None] = [None] * len(words)
        for at in range(len(words)) if self.table else commonest:
            word = words[at]
            is_kept = word in self.allow or word in self.language.stop_words or len(word) > _LONGEST_WORD
            if not is_kept and (best := self._choose(word, commonest.get(at, ()))):
                swaps[at] = self.frequencies.get(word, 0.0), best
        return swaps

    def _commonest_synonyms(self, words: list[str]) -> dict[int, tuple[str]]:
        """By position, for the words that have one which was counted."""
        owners, synonyms, _ = self.language.all_own_synonyms(words, hashes_of(words))
        (counted,) = ((ids := self._listed.index.ids.find(synonyms)) >= 0).nonzero()
        chosen = counted[ragged.best(owners[counted], self._listed.zipfs[ids[counted]], 1)]
        return dict(zip(owners[chosen].tolist(), zip(self._listed.index.words(ids[chosen])), strict=True))

    @cached_property
    def _listed(self) -> WordList:
        return self.language.word_lists[0] if self.counts is None else WordList.of(self.frequencies)

    def _choose(self, word: str, candidates: Collection[str]) -> str | None:
        # The word itself comes first, so that it wins a tie.
        best = max(
            [word, self.table.get(word, word), *candidates], key=lambda one: self.frequencies.get(one, 0.0)
        )
        return None if best == word else best

    def _tabulate(self, candidates: Iterable[tuple[str, list[str]]]) -> None:
        for word, others in candidates:
            if others and (best := self._choose(word, others)):
                self.table[word] = best

    def _neighbor_lists(self, source: Any, thesaurus: Thesaurus | None) -> dict[str, list[str]]:
        """The K nearest inside the vocabulary, where K is the mean number of synonyms, rounded up."""
        if isinstance(source, str | os.PathLike):
            source = load_neighbors(source, language=self.language.code)
        elif isinstance(source, Mapping):
            source = ListedNeighbors(source)
        common = list(islice(self.language.frequencies(), _WORDS_WITH_NEIGHBORS))
        vocabulary = list(self.counts or common[: _WORDS_WITH_NEIGHBORS // 2])
        count = _NEIGHBORS_WITHOUT_SYNONYMS
        if thesaurus is not None:
            synonyms = (self.language.synonyms(word, thesaurus) for word in vocabulary)
            count = math.ceil(
                sum(" " not in word for word in chain.from_iterable(synonyms)) / len(vocabulary)
            )
        lists: dict[str, list[str]] = source.nearest(
            [*common, *vocabulary], count=max(1, count), vocabulary=vocabulary
        )
        return lists

    def state(self) -> dict[str, Any]:
        return {
            "language": self.language.code,
            "counts": self.counts and dict(sorted(self.counts.items())),
            "table": dict(sorted(self.table.items())),
            "shipped": self.shipped,
            "allow": sorted(self.allow),
        }

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> "Substitutes":
        return cls(**{**state, "language": get_language(state["language"])})

    def __reduce__(self) -> tuple[Any, ...]:
        return self.from_state, (self.state(),)


def training_counts(train: Any, language: Language) -> WordCounts | None:
    """A `train` option as word counts: it is None, the texts, or counts already."""
    if train is None or isinstance(train, WordCounts):
        return train
    if isinstance(train, Mapping):  # counts do not tell how many texts have a word
        counts = kept_counts(
            {str(word).lower(): int(count) for word, count in train.items()}, set(), language
        )
    else:
        sides = sides_of(as_texts(train), language)
        counts = kept_counts(Counter(chain.from_iterable(sides)), common_terms(sides), language)
    if not counts:
        raise InputError(f"the training text has no words of the language {language.code}")
    return counts
