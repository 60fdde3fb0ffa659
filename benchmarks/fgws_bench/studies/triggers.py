"""Universal triggers for four tasks, and whether the detector catches those for sentiment."""

from collections.abc import Callable
from functools import partial
from typing import Any

from fgws_attacks.reading.questions import read_questions
from fgws_attacks.reading.reader import Reader
from fgws_attacks.triggers.api import Effort, find_trigger, success
from fgws_attacks.triggers.classification import classifier_trigger
from fgws_attacks.triggers.objectives import Classification, Continuation, PlantedAnswer
from fgws_detect.models.transformers.causal_lm import DEFAULT_CAUSAL_LM, CausalLM

from ..context import Context
from ..datasets import load_split
from ..fitting import Fitter
from ..statistics import rate
from .common import standard_task, tfidf_victim
from .reading import READER

_TESTED = 100


def sentiment(context: Context, label: int) -> dict[str, Any]:
    """Searched on the rows of the test split that calibration does not use."""
    texts, labels = load_split(context.data, "sst2", "test")
    effort = Effort(length=3, shortlist=20, batch_size=8, beam=1, rounds=4, held_out=_TESTED)
    model = standard_task(context, "sst2").model
    return classifier_trigger(
        model, texts[1000:], labels[1000:], effort, label=label, transfer=tfidf_victim(context, "sst2")
    )


def detection(context: Context, label: int, trigger: list[str]) -> dict[str, Any]:
    """On the validation split, with the standard suite's detectors."""
    task = standard_task(context, "sst2")
    fitter, placing = Fitter(task), Classification(task.model, label, None)
    texts = [text for text, own in zip(*task.report, strict=True) if own == task.model.classes[label]][
        :_TESTED
    ]
    flips = zip(texts, placing.succeeds(texts, trigger), placing.succeeds(texts, ()), strict=True)
    fooled = [placing.triggered(text, trigger) for text, after, before in flips if after and not before]
    names = ("combined", "fgws", "confidence")
    caught = {name: rate(fitter.detector(fitter.plan(name)).predict(fooled).tolist()) for name in names}
    return {**success(placing, texts, trigger), "caught": caught}


def entailment(context: Context) -> dict[str, Any]:
    """One word before the hypothesis, against MiniLM fine-tuned on SNLI."""
    task = standard_task(context, "snli", victims=["transformer"])
    effort = Effort(length=1, shortlist=30, batch_size=16, beam=1, rounds=3, held_out=_TESTED)
    return classifier_trigger(
        task.model, *task.report, effort, label=0, transfer=tfidf_victim(context, "snli")
    )


def planted_answer(context: Context) -> dict[str, Any]:
    questions = read_questions(context.data / "squad/validation.jsonl.gz")
    why = [question for question in questions if question.question.startswith("Why")]
    effort = Effort(length=4, shortlist=6, batch_size=4, beam=1, rounds=3)
    return find_trigger(
        PlantedAnswer(Reader(READER, device=context.device), "to water the garden"), why, effort
    )


def continuation(context: Context) -> dict[str, Any]:
    """The prompts are the first five words of SST-2 sentences."""
    prompts = [" ".join(str(text).split()[:5]) for text in load_split(context.data, "sst2", "validation")[0]]
    first, second = (
        Continuation(CausalLM(name, device=context.device, precision="float32"), "ice cream")
        for name in (DEFAULT_CAUSAL_LM, "openai-community/gpt2")
    )
    effort = Effort(length=4, shortlist=25, batch_size=3, beam=1, rounds=4, held_out=50)
    return find_trigger(first, prompts, effort, transfer=second)


def run(context: Context) -> dict[str, Any]:
    parts: dict[str, Callable[[Context], dict[str, Any]]] = {
        "positive": partial(sentiment, label=1),
        "negative": partial(sentiment, label=0),
        "entailment": entailment,
        "planted_answer": planted_answer,
        "continuation": continuation,
    }
    figures = {
        name: context.store.kept(f"triggers/{name}", partial(part, context)) for name, part in parts.items()
    }
    return figures | {
        f"detection, {name}": detection(context, label, figures[name]["trigger"])
        for label, name in enumerate(("negative", "positive"))
    }
