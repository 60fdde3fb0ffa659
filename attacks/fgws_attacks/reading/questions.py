"""Questions in SQuAD's layout, and its two measures (Rajpurkar et al., 2016)."""

import json
import os
import re
import string
from collections import Counter
from collections.abc import Mapping, Sequence
from random import Random
from typing import Any, NamedTuple

from fgws_detect.errors import InputError
from fgws_detect.files import ReadOptions, open_table
from fgws_detect.files.headers import cell

_PUNCTUATION = str.maketrans("", "", string.punctuation)


class Question(NamedTuple):
    title: str
    context: str
    question: str
    answers: tuple[str, ...]
    start: int
    """Of the first answer in `context`."""

    @property
    def end(self) -> int:
        return self.start + len(self.answers[0])

    def with_insertion(self, at: int, text: str) -> "Question":
        context = self.context[:at] + text + self.context[at:]
        return self._replace(context=context, start=self.start + len(text) * (at <= self.start))


def read_questions(path: str | os.PathLike[str], encoding: str = "utf-8") -> list[Question]:
    """Rows with `context`, `question`, `answers` and, where there is one, `title`. Unanswerable ones are left out."""
    with open_table(
        path, ReadOptions(text_column="context", pair_column="question", encoding=encoding)
    ) as table:
        found = [
            _question(row.cells, row.text, f"row {number} of {table.name}")
            for number, row in enumerate(table)
        ]
    if not any(found):
        raise InputError(f"{path} has no question with an answer")
    return list(filter(None, found))


def _question(cells: Mapping[str, Any], texts: Any, where: str) -> Question | None:
    try:
        (context, question), answers = texts, cell(cells, "answers")
        answers = json.loads(answers) if isinstance(answers, str) else answers
        if not len(answers["text"]):
            return None
        first, start = answers["text"][0], int(answers["answer_start"][0])
        is_whole = bool(question.strip() and first) and context[start : start + len(first)] == first
    except (TypeError, LookupError, ValueError, AttributeError, OverflowError) as error:
        raise InputError(
            f'{where} needs a context, a question and answers as {{"text": [...], "answer_start": [...]}}'
        ) from error
    if not is_whole:
        raise InputError(f"in {where}, the first answer is not at its answer_start, or the question is empty")
    return Question(str(cell(cells, "title") or context), context, question, tuple(answers["text"]), start)


def split_by_article(
    questions: Sequence[Question], seed: int, held_out: float = 0.3
) -> tuple[list[Question], list[Question]]:
    """Both parts come shuffled."""
    titles, random = sorted({question.title for question in questions}), Random(seed)
    if len(titles) < 2:
        raise InputError("the questions must come from two articles or more, so that one can be held out")
    held = set(random.sample(titles, max(1, round(held_out * len(titles)))))
    shuffled = random.sample(list(questions), len(questions))
    return [q for q in shuffled if q.title not in held], [q for q in shuffled if q.title in held]


def answer_words(answer: str) -> list[str]:
    return re.sub(r"\b(a|an|the)\b", " ", answer.lower().translate(_PUNCTUATION)).split()


def scores(questions: Sequence[Question], given: Sequence[str]) -> dict[str, float]:
    """Exact match and F1 in percent, each against the best of a question's answers."""
    pairs = [
        (answer_words(own), list(map(answer_words, q.answers)))
        for q, own in zip(questions, given, strict=True)
    ]
    exact = sum(own in golds for own, golds in pairs)
    overlap = sum(max(_f1(own, gold) for gold in golds) for own, golds in pairs)
    count = max(1, len(pairs))
    return {
        "questions": len(pairs),
        "exact_match": round(100 * exact / count, 1),
        "f1": round(100 * overlap / count, 1),
    }


def _f1(given: list[str], gold: list[str]) -> float:
    shared = (Counter(given) & Counter(gold)).total()
    return 2 * shared / (len(given) + len(gold)) if shared else float(given == gold)
