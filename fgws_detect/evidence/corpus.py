"""What is learned from clean text in the user's domain."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fgws_detect.languages import Language
from fgws_detect.text import Text, fields

from .second_opinion import SecondOpinion, terms_of

_MOST_PAIRS = 500_000


@dataclass(frozen=True)
class Corpus:
    counts: dict[str, int]
    pairs: dict[str, int]
    """Counts of "first second"."""
    opinion: SecondOpinion

    @classmethod
    def learn(
        cls, texts: list[Text], classes: NDArray[np.intp], class_count: int, language: Language
    ) -> "Corpus":
        documents = [
            terms_of([word for side in fields(text) for word in language.lowercase_words(side)])
            for text in texts
        ]
        terms = Counter(term for document in documents for term in document)
        pairs = Counter({term: count for term, count in terms.items() if " " in term})
        return cls(
            {term: count for term, count in terms.items() if " " not in term},
            dict(pairs.most_common(_MOST_PAIRS)),
            SecondOpinion.fit(documents, classes, class_count),
        )

    def state(self) -> dict[str, Any]:
        return {"counts": self.counts, "pairs": self.pairs, "opinion": self.opinion.state()}

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> "Corpus":
        return cls(state["counts"], state["pairs"], SecondOpinion(**state["opinion"]))
