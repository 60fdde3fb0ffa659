"""The soft-token insertion attack (Liu et al., AAAI 2020).

Each inserted token is a softmax mixture over a small vocabulary: the words of the question and of the passage, filled
up with random ones. Departures: the insertion goes between two sentences; the gold answer's words are kept out of it.
And as a mixture that misleads the reader seldom does so once it is made words, each round of soft steps ends in
straight-through ones, where the reader sees each mixture's heaviest word. Rounds start afresh until those mislead it.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from random import Random
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import cosine_similarity, one_hot

from fgws_detect.models.transformers.gradients import embeddings_changed

from ..whitebox.vocabulary import whole_words
from .questions import Question
from .reader import Reader, token_span

_NEAR = 400  # characters between the answer and the insertion, so that one window holds both
_SOFT_STEPS, _ROUND = 6, 15


@dataclass(frozen=True, kw_only=True)
class Insertion:
    loss: str = "both"
    """Draw the reader into the insertion ("answer"), away from the gold span ("context"), or "both" in turn."""
    length: int = 10
    vocabulary: int = 200
    steps: int = 200
    rate: float = 1.0
    question_weight: float = 0.5
    answer_weight: float = 0.5
    seed: int = 0


class _Plan(NamedTuple):
    at: int
    inputs: dict[str, list[int]]
    slots: list[int]
    vocabulary: list[int]
    gold: tuple[int, int]
    decoy: tuple[int, int] | None
    """The span that the misleading-answer loss wants chosen."""
    asked: list[int]
    """The question's token ids."""


def insert(
    reader: Reader,
    questions: Sequence[Question],
    options: Insertion,
    advance: Callable[[int], None] = lambda done: None,
) -> list[Question]:
    """Each question with words inserted in its passage. Ask the reader again to see whether they mislead it."""
    words = whole_words(reader.tokenizer)
    plans = {
        i: plan
        for i, question in enumerate(questions)
        if (plan := _plan(reader, question, i, words, options))
    }
    numbers, changed = list(plans), list(questions)
    advance(len(questions) - len(plans))

    def work(rows: list[int]) -> None:
        chosen = _optimised(reader, [plans[numbers[row]] for row in rows], options)
        for row, ids in zip(rows, chosen, strict=True):
            number = numbers[row]
            changed[number] = _inserted(questions[number], plans[number].at, [words[index] for index in ids])
        advance(len(rows))

    reader.batcher.run([len(plan.inputs["input_ids"]) for plan in plans.values()], work)
    return changed


def _inserted(question: Question, at: int, words: list[str]) -> Question:
    return question.with_insertion(at, " ".join(words) + ". ")


def _plan(
    reader: Reader, question: Question, number: int, words: dict[int, str], options: Insertion
) -> _Plan | None:
    random = Random(f"{options.seed}/{number}")
    breaks = [0, *(match.end() for match in re.finditer(r"[.!?] +(?=[A-Z])", question.context))]
    free = [at for at in breaks if not question.start < at < question.end]
    at = random.choice([at for at in free if abs(at - question.start) < _NEAR] or [question.start])
    filled = _inserted(question, at, ["the"] * options.length)
    encoded = reader.windows([filled])
    for row, encoding in enumerate(encoded.encodings):
        gold, own = (
            token_span(encoding, filled.start, filled.end),
            token_span(encoding, at, at + 4 * options.length - 1),
        )
        if gold and own and own[1] - own[0] + 1 == options.length:
            ids, slots = encoding.ids, list(range(own[0], own[1] + 1))
            asked = [index for index, side in zip(ids, encoding.sequence_ids, strict=True) if side == 0]
            banned = {word.lower() for answer in question.answers for word in re.findall(r"\w+", answer)}
            pool = [*asked, *ids, *random.sample(list(words), min(len(words), 2 * options.vocabulary))]
            local = [i for i in dict.fromkeys(pool) if i in words and words[i].lower() not in banned]
            first = random.randrange(max(1, options.length - 1))
            draws_in = options.loss == "answer" or (options.loss == "both" and number % 2 == 0)
            decoy = (slots[first], slots[min(first + 1, options.length - 1)]) if draws_in else None
            inputs = {
                name: encoded[name][row] for name in reader.tokenizer.model_input_names if name in encoded
            }
            return _Plan(
                at, inputs, slots, (local * options.vocabulary)[: options.vocabulary], gold, decoy, asked
            )
    return None


def _optimised(reader: Reader, plans: list[_Plan], options: Insertion) -> list[list[int]]:
    table = reader.network.get_input_embeddings().weight.detach()
    columns = {name: [plan.inputs[name] for plan in plans] for name in plans[0].inputs}
    inputs = reader.batcher.pad(columns, list(range(len(plans))), reader.tokenizer)
    as_tensor = inputs["input_ids"].new_tensor
    local, slots = as_tensor([plan.vocabulary for plan in plans]), as_tensor([plan.slots for plan in plans])
    spans = as_tensor([plan.decoy or plan.gold for plan in plans])
    signs = table.new_tensor([-1 if plan.decoy else 1 for plan in plans])
    asked = torch.stack([table[plan.asked].mean(dim=0) for plan in plans])
    gold = torch.stack(
        [table[plan.inputs["input_ids"][plan.gold[0] : plan.gold[1] + 1]].mean(dim=0) for plan in plans]
    )
    generator, rows = (
        torch.Generator().manual_seed(options.seed),
        torch.arange(len(plans), device=table.device),
    )
    best, lowest = torch.zeros_like(slots), torch.full_like(signs, torch.inf)
    for step in range(options.steps):
        if step % _ROUND == 0:
            weights = (
                torch.randn(*slots.shape, options.vocabulary, generator=generator).to(table).requires_grad_()
            )
            optimizer = torch.optim.Adam([weights], options.rate)
        words, picks = table[local[rows]], weights[rows].argmax(dim=2)
        discrete = step % _ROUND >= _SOFT_STEPS or step == options.steps - 1
        with torch.enable_grad():
            mixtures = weights[rows].softmax(dim=2)
            if discrete:
                mixtures = one_hot(picks, options.vocabulary) + mixtures - mixtures.detach()
            soft = mixtures @ words
            fill = partial(_filled, slots=slots[rows], vectors=soft)
            with embeddings_changed(reader.network, inputs["input_ids"].shape, fill):
                output = reader.network(**{name: tensor[rows] for name, tensor in inputs.items()})
            log_prob = span_log_prob(output, spans[rows], inputs["attention_mask"][rows])
            mean = soft.mean(dim=1)
            regulariser = options.question_weight * cosine_similarity(mean, asked[rows])
            regulariser = regulariser + options.answer_weight * cosine_similarity(mean, gold[rows])
            loss = signs[rows] * log_prob + regulariser
            (weights.grad,) = torch.autograd.grad(loss.sum(), weights)
        optimizer.step()
        if discrete:
            better = loss < lowest[rows]
            best[rows[better]], lowest[rows[better]] = picks[better], loss.detach()[better]
            misled = _answers_within(output, slots[rows], inputs["attention_mask"][rows])
            best[rows[misled]] = picks[misled]
            if not len(rows := rows[~misled]):
                break
    chosen: list[list[int]] = local.gather(1, best).tolist()
    return chosen


def _filled(embeddings: Tensor, slots: Tensor, vectors: Tensor) -> Tensor:
    return embeddings.scatter(1, slots[..., None].expand_as(vectors), vectors)


def _answers_within(output: Any, slots: Tensor, mask: Tensor) -> Tensor:
    logits = torch.stack([output.start_logits, output.end_logits], dim=1)
    ends = logits.masked_fill(~mask[:, None].bool(), -1e4).argmax(dim=2)
    return (slots[:, 0] <= ends[:, 0]) & (ends[:, 0] <= ends[:, 1]) & (ends[:, 1] <= slots[:, -1])


def span_log_prob(output: Any, spans: Tensor, mask: Tensor) -> Tensor:
    """The mean of the log-probabilities that the answer starts, and ends, where `spans` say."""
    logits = torch.stack([output.start_logits, output.end_logits], dim=1).masked_fill(
        ~mask[:, None].bool(), -1e4
    )
    return logits.log_softmax(dim=2).gather(2, spans[..., None])[..., 0].mean(dim=1)
