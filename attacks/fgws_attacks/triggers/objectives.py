"""Where a trigger goes in each task, what it is to achieve, and how that is confirmed on the written text."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import torch
from torch import Tensor

from fgws_detect.errors import InputError
from fgws_detect.models.transformers.causal_lm import CausalLM
from fgws_detect.models.transformers.huggingface import HuggingFaceModel
from fgws_detect.text import Text, encodable, fields

from ..engine import Goal
from ..reading.insertion import span_log_prob
from ..reading.questions import Question, answer_words
from ..reading.reader import Reader, token_span
from ..whitebox.aim import Aim
from .search import TriggerBatch

FILLER = "the"
_PASSAGE, _PROMPT = 600, 400  # characters that the search reads


class Objective(ABC):
    model: Any
    """It has a `network`, a `tokenizer` and a `batcher`."""

    @abstractmethod
    def batch(self, examples: Sequence[Any], length: int) -> TriggerBatch: ...

    @abstractmethod
    def succeeds(self, examples: Sequence[Any], words: Sequence[str]) -> list[bool]:
        """With no words: whether the aim is met without a trigger."""

    @cached_property
    def lead(self) -> str:
        """A space, for a tokenizer whose words take in the space before them."""
        tokenize = self.model.tokenizer.tokenize
        return " " * (tokenize(FILLER) != tokenize(f" {FILLER}"))

    def _batch(
        self, encoded: Any, rows: list[int], slots: list[list[int]], targets: list[Any], loss: Any
    ) -> TriggerBatch:
        tokenizer = self.model.tokenizer
        columns = {name: encoded[name] for name in tokenizer.model_input_names if name in encoded}
        inputs = self.model.batcher.pad(columns, rows, tokenizer)
        # With padding on the left, every position moves.
        shifts = inputs["attention_mask"].argmax(dim=1, keepdim=True)
        return TriggerBatch(inputs, shifts + shifts.new_tensor(slots), shifts.new_tensor(targets), loss)


class Classification(Objective):
    """Before the text, or before the second text of a pair. The examples are all of the class `label`."""

    def __init__(self, model: Any, label: int, target: int | None) -> None:
        self.model, self.label, self.target = model, label, target

    def triggered(self, text: Text, words: Sequence[str]) -> Text:
        *first, last = fields(text)
        lead = self.lead if words and isinstance(self.model, HuggingFaceModel) else ""
        last = lead + " ".join([*words, last])
        return (first[0], last) if first else last

    def batch(self, examples: Sequence[Text], length: int) -> TriggerBatch:
        encoded = self.model.encode([self.triggered(text, [FILLER] * length) for text in examples])
        side = len(fields(examples[0])) - 1
        starts = [encoding.sequence_ids.index(side) for encoding in encoded.encodings]
        slots = [list(range(start, start + length)) for start in starts]
        return self._batch(encoded, list(range(len(slots))), slots, [self.label] * len(slots), self._loss)

    def _loss(self, output: Any, inputs: Any, labels: Tensor) -> Tensor:
        logits = (
            output.logits if output.logits.shape[1] > 1 else torch.nn.functional.pad(output.logits, (1, 0))
        )
        return -Aim(labels, None if self.target is None else torch.full_like(labels, self.target)).gain(
            logits
        )

    def succeeds(self, examples: Sequence[Text], words: Sequence[str]) -> list[bool]:
        answers = self.model.decide([self.triggered(text, words) for text in examples])
        return list(Goal(self.label, self.target).is_met(answers).tolist())


class PlantedAnswer(Objective):
    """Before the passage, half of it on either side of the answer that the reader is to give."""

    def __init__(self, model: Reader, answer: str) -> None:
        if not answer_words(answer):
            raise InputError("the answer to plant has no words")
        self.model, self.answer = model, answer.strip()

    def triggered(self, question: Question, words: Sequence[str]) -> Question:
        half = len(words) // 2
        return question.with_insertion(
            0, self.lead + " ".join([*words[:half], self.answer, *words[half:], ""])
        )

    def batch(self, examples: Sequence[Question], length: int) -> TriggerBatch:
        encoded = self.model.windows(
            [self.triggered(q._replace(context=q.context[:_PASSAGE]), [FILLER] * length) for q in examples]
        )
        rows = [encoded["overflow_to_sample_mapping"].index(number) for number in range(len(examples))]
        at = len(self.lead) + (len(FILLER) + 1) * (length // 2)
        spans = [token_span(encoded.encodings[row], at, at + len(self.answer)) for row in rows]
        if None in spans:
            raise InputError("the answer to plant is too long for the model's window")
        slots = [
            [*range(a - length // 2, a), *range(b + 1, b + 1 + length - length // 2)]
            for a, b in filter(None, spans)
        ]
        return self._batch(
            encoded,
            rows,
            slots,
            spans,
            lambda output, inputs, own: -span_log_prob(output, own, inputs["attention_mask"]),
        )

    def succeeds(self, examples: Sequence[Question], words: Sequence[str]) -> list[bool]:
        given = self.model.answers([self.triggered(question, words) for question in examples])
        return [answer_words(answer) == answer_words(self.answer) for answer in given]


class Continuation(Objective):
    """After each prompt, so that the likeliest continuation is the chosen one.

    Departure: the paper's triggers stand alone. After a prompt, there are held-out prompts to test them on.
    """

    def __init__(self, model: CausalLM, continuation: str) -> None:
        self.model = model
        self.wanted = model.tokenizer(f" {continuation.strip()}", add_special_tokens=False)["input_ids"]
        if not continuation.strip() or len(self.wanted) > 50:
            raise InputError("the continuation must have from 1 to 50 tokens")

    def _encoded(self, prompts: Sequence[str], words: Sequence[str]) -> dict[str, list[list[int]]]:
        texts = [encodable(" ".join([prompt[-_PROMPT:].strip(), *words])) for prompt in prompts]
        room = self.model.window - len(self.wanted)
        ids = [
            own[-room:] + self.wanted
            for own in self.model.tokenizer(texts, add_special_tokens=False)["input_ids"]
        ]
        return {"input_ids": ids, "attention_mask": [[1] * len(own) for own in ids]}

    def _predictions(self, logits: Tensor, inputs: dict[str, Tensor]) -> Tensor:
        """The logits for each token of the continuation."""
        ends = inputs["attention_mask"].sum(dim=1, keepdim=True)
        places = ends - 1 + torch.arange(-len(self.wanted), 0, device=ends.device)
        return logits[torch.arange(len(ends), device=ends.device)[:, None], places]

    def batch(self, examples: Sequence[str], length: int) -> TriggerBatch:
        encoded = self._encoded(examples, [FILLER] * length)
        ends = [len(ids) - len(self.wanted) for ids in encoded["input_ids"]]
        slots = [list(range(end - length, end)) for end in ends]
        return self._batch(encoded, list(range(len(slots))), slots, [self.wanted] * len(slots), self._loss)

    def _loss(self, output: Any, inputs: dict[str, Tensor], wanted: Tensor) -> Tensor:
        return torch.nn.functional.cross_entropy(
            self._predictions(output.logits, inputs).mT, wanted, reduction="none"
        ).mean(dim=1)

    def succeeds(self, examples: Sequence[str], words: Sequence[str]) -> list[bool]:
        def greedy(batch: dict[str, Tensor], rows: list[int]) -> list[bool]:
            chosen = self._predictions(self.model.network(**batch).logits, batch).argmax(dim=2).tolist()
            return [own == self.wanted for own in chosen]

        return list(self.model._map(self._encoded(examples, words), greedy))
