"""Everything that is known of a batch of texts after one query each. Checks and signals read it."""

import copy
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import chain, count

import numpy as np
from numpy.typing import NDArray
from rapidfuzz.distance import Levenshtein
from scipy.special import expit

from fgws_detect.models import Answers, Model
from fgws_detect.models.answers import Floats, Indices
from fgws_detect.text import Edit, Edits, Text, Word, apply_edits, fields

from .corrections import corrections
from .domain import Domain
from .exposure import exposed
from .spans import beside, whole_word_edits
from .words.features import word_features
from .words.model import WordModel
from .words.tokens import Tokens

_MOST_SUSPECTS = 40
_MOST_CONTENT_WORDS = 2_000


class Evidence:
    """Arrays "for each word" cover the content words of one text after another.

    Content words are those that an attack may have changed: no stop words, allowed terms or words beyond the
    model's window, unless the normaliser would change them. Of a very long text they are the 2,000 rarest.

    Attributes
    ----------
    texts : list
        The texts or sentence pairs.
    readable : list
        The same in lower case and with hashtags, mentions and addresses opened up. Offsets are those of `texts`.
    answers : Answers
        The model's answers to `texts`.
    predicted : ndarray
        For each text, the outcome that an attack on it would have aimed for: its class.
    corrections : list of tuple of Edit
        For each text, the normaliser's edits, widened to whole words.
    word_features : dict of ndarray
        Named features, for each word.
    sizes : ndarray
        For each text, the number of its content words.
    """

    def __init__(self, texts: list[Text], model: Model, domain: Domain, word_model: WordModel) -> None:
        self.texts, self.model, self.domain, self.word_model = texts, model, domain, word_model
        self.table, self.language = domain.table, domain.language
        self.readable = texts if domain.version == 1 else list(map(exposed, texts))
        self.answers = self._answered = model.decide(texts)
        self.guarded = np.isin(np.arange(model.outcome_count), domain.guarded)
        self.predicted = self.answers.weakest(self.guarded)
        self._asked: dict[tuple[int, Edits], int] = {}
        self._spans: dict[int, list[Word]] = {}
        self._words: dict[int, list[Word]] = {}

        self.all_tokens = self.tokens = Tokens(list(map(self._lowercase_words, self.readable)), self.table)
        self.cut = [
            row for row, text in enumerate(texts) if model.visible(text) != tuple(map(len, fields(text)))
        ]
        """The rows that go beyond the model's window. `tokens` has only the words inside it."""
        if self.cut:
            inside = {row: [word.text.lower() for word in self._visible_words(row)] for row in self.cut}
            documents = [inside.get(row, words) for row, words in enumerate(self.tokens.documents)]
            self.tokens = Tokens(documents, self.table)
        self.corrections, corrected = self._corrections()
        self.content = self._content(corrected)
        self.owners = self.tokens.owners[self.content]
        self.sizes = np.bincount(self.owners, minlength=len(texts))
        self.starts = self.sizes.cumsum() - self.sizes
        self.word_features, self._guesses = word_features(
            self.table, self.tokens, self.content, self.predicted
        )
        self.word_features |= {"corrected": corrected[self.content].astype(float), "spotted": self._spotted()}
        if domain.version == 1:
            self.word_features["capital"] = self.capitals()

    @cached_property
    def watched(self) -> NDArray[np.bool_]:
        """Whether each text is of a guarded class. With no guard, all are."""
        return self.guarded[self.predicted] | (not self.guarded.any())

    def all_words(self, row: int) -> list[Word]:
        """The words of a text as `all_tokens` has them, with their spans. Slow, and most texts never need them."""
        if row not in self._spans:
            self._spans[row] = self.language.words(self.readable[row])
        return self._spans[row]

    def words(self, row: int) -> list[Word]:
        """The content words of a text as they were written, with their spans."""
        if row not in self._words:
            spans, sides = self._visible_words(row), fields(self.texts[row])
            own = map(spans.__getitem__, (self.content[self.of(row)] - self.tokens.starts[row]).tolist())
            self._words[row] = [
                Word(start, end, sides[field][start:end], field) for start, end, _, field in own
            ]
        return self._words[row]

    def of(self, row: int) -> slice:
        """Where a text's words are, in an array for each word."""
        return slice(self.starts[row], self.starts[row] + self.sizes[row])

    def total(self, values: Floats) -> Floats:
        """The sum over each text of a value for each word."""
        return np.bincount(self.owners, values, len(self.texts)).astype(float, copy=False)

    def scaled_total(self, values: Floats) -> Floats:
        """The same, scaled so that chance alone gives like values at any length."""
        return np.asarray(self.total(values) / np.sqrt(np.maximum(self.sizes, 1)))

    def highest(self, values: Floats, count: int, floor: float) -> Floats:
        """For each rank up to `count`, each text's value of that rank, or `floor` if that is higher."""
        ranked = np.append(np.maximum(values[np.lexsort((-values, self.owners))], floor), floor)
        ranks = np.arange(count)[:, None]
        return np.asarray(ranked[np.where(ranks < self.sizes, self.starts + ranks, -1)])

    def capitals(self) -> Floats:
        """For each word, 1 if it begins with a capital and not the text. An attacker chooses that at no cost."""
        words = chain.from_iterable(map(self.words, range(len(self.texts))))
        return np.array([word.start > 0 and word.text[0].isupper() for word in words], dtype=float)

    @cached_property
    def surrogate_answers(self) -> tuple[Answers, Answers]:
        return self.domain.surrogate.ask(*self.tokens.terms(), len(self.texts))

    @cached_property
    def word_log_odds(self) -> Floats:
        """For each word, that an attack put it there."""
        return self.word_model.log_odds(self.word_features)

    @cached_property
    def word_chances(self) -> Floats:
        return np.asarray(expit(self.word_log_odds))

    @cached_property
    def expected_changes(self) -> Floats:
        """For each text, how many of its words were probably changed."""
        return self.total(self.word_chances)

    def with_word_log_odds(self, log_odds: Floats) -> "Evidence":
        """For fitting: with the log-odds of a word model that never saw these texts."""
        twin = copy.copy(self)
        twin.word_log_odds, twin._asked = log_odds, dict(self._asked)
        return twin

    def changed_from(self, row: int, original: Text | None) -> Floats:
        """For fitting: 1 for each word of a text that its `original` lacks in that place. NaN without one."""
        if original is None:
            return np.full(self.sizes[row], np.nan)
        changed = np.zeros(self.tokens.sizes[row])
        if original != self.texts[row]:
            after = self.all_tokens.documents[row]
            steps = Levenshtein.editops(self._lowercase_words(exposed(original)), after)
            changed = np.isin(
                np.arange(len(after)), [step.dest_pos for step in steps if step.tag != "delete"]
            )
        return np.asarray(changed[self.content[self.of(row)] - self.tokens.starts[row]], dtype=float)

    def suspect_count(self, row: int) -> int:
        """How many words are worth acting on: a few more than were probably changed."""
        return int(min(self.expected_changes[row] + 2, _MOST_SUSPECTS))

    def restored(self, row: int, count: int) -> Edits:
        """The corrections, and the `count` most suspect words put back as they probably were."""
        words, guesses, sides = self.words(row), self._guesses[self.of(row)].tolist(), fields(self.texts[row])
        lowercase = self.content[self.of(row)].tolist()
        guessed = [at for at in self._ranked(row) if guesses[at] >= 0][:count]
        swaps = (
            (words[at], self.table.originals(self.tokens.words[lowercase[at]])[guesses[at]][0])
            for at in guessed
        )
        return beside(
            self.corrections[row], (self.language.substitute(sides[w.field], w, new) for w, new in swaps)
        )

    def masked(self, row: int, count: int, mask: str) -> Edits:
        """The corrections, and `mask` in the place of the `count` most suspect words."""
        suspects = map(self.words(row).__getitem__, self._ranked(row)[:count])
        return beside(self.corrections[row], (Edit(w.start, w.end, mask, w.field) for w in suspects))

    def ask(self, variants: Iterable[tuple[int, Edits]]) -> Answers:
        """The model's answers to rows of the batch with edits made. No edit, or the same again, costs no query."""
        variants = [(row, tuple(edits)) for row, edits in variants]
        if new := [one for one in dict.fromkeys(variants) if one[1] and one not in self._asked]:
            answers = self.model.ask([apply_edits(self.texts[row], edits) for row, edits in new])
            self._asked.update(zip(new, count(len(self._answered))))
            self._answered = Answers.join([self._answered, answers])
        return self._answered[
            np.array([self._asked[one] if one[1] else one[0] for one in variants], dtype=np.intp)
        ]

    def _ranked(self, row: int) -> list[int]:
        return list(np.argsort(-self.word_log_odds[self.of(row)], kind="stable").tolist())

    def _visible_words(self, row: int) -> Sequence[Word]:
        words = self.all_words(row)
        return self.model.within_window(self.texts[row], words) if row in self.cut else words

    def _lowercase_words(self, text: Text) -> list[str]:
        if isinstance(text, str):
            return self.language.lowercase_words(text)
        return [word.text.lower() for word in self.language.words(text)]

    def _corrections(self) -> tuple[list[Edits], NDArray[np.bool_]]:
        """Also which tokens they touch."""
        found = corrections(self.domain, self.readable)
        corrected = np.zeros(len(self.tokens.words), dtype=bool)
        for row, edits in enumerate(found):
            if edits:
                words, inside = self._visible_words(row), self.model.within_window(self.texts[row], edits)
                found[row], touched = whole_word_edits(self.readable[row], inside, words)
                corrected[self.tokens.starts[row] + np.array(touched, dtype=np.intp)] = True
        return found, corrected

    def _content(self, corrected: NDArray[np.bool_]) -> Indices:
        tokens = self.tokens
        is_content = (tokens.entries["is_content"] > 0) | corrected
        for row in (
            np.flatnonzero(tokens.sizes > _MOST_CONTENT_WORDS).tolist() if self.domain.version > 1 else ()
        ):
            own = is_content[tokens.of(row)]
            rarest = np.lexsort((tokens.entries["key"]["domain_rate"][tokens.of(row)], ~own))
            own[rarest[_MOST_CONTENT_WORDS:]] = False
        return np.flatnonzero(is_content)

    def _spotted(self) -> Floats:
        if not (spotter := self.domain.spotter):
            return np.zeros(len(self.content))
        return spotter.log_odds(self.readable, list(map(self.words, range(len(self.texts)))))
