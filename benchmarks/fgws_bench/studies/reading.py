"""The insertion attack and one round of retraining, at a size that two cores allow."""

import json
from typing import Any

from fgws_attacks.reading.insertion import Insertion
from fgws_attacks.reading.questions import read_questions
from fgws_attacks.reading.retraining import Retraining, retrain

from ..context import Context

READER = "distilbert/distilbert-base-cased-distilled-squad"
_LONGEST_PASSAGE = 600


def run(context: Context) -> dict[str, Any]:
    out = context.cache / "reader"
    if not out.exists():
        clean = read_questions(context.data / "squad/validation.jsonl.gz")
        originals = {question.context for question in clean}
        added = [
            q
            for q in read_questions(context.data / "squad_addsent/test.jsonl.gz")
            if q.context not in originals
        ]
        short = [question for question in clean if len(question.context) <= _LONGEST_PASSAGE]
        options = Retraining(
            rounds=1,
            share=0.5,
            train_questions=48,
            test_questions=60,
            attacked_questions=20,
            device=context.device,
        )
        retrain(READER, short, {"squad_addsent": added}, out, options, Insertion(steps=30))
    figures: dict[str, Any] = json.loads((out / "figures.json").read_bytes())
    return figures
