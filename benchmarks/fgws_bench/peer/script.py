"""Run a TextAttack recipe on a Hugging Face classifier. Needs an environment of its own: see docs/benchmark.md.

Reads JSON Lines of `text` and `label` on standard input. Writes a line for each on standard output, as
`fgws attack` would, and ends with `{"seconds": ...}`.
"""

import argparse
import contextlib
import json
import sys
import time
from typing import Any

import nltk
import torch
import transformers

nltk.download = lambda *args, **kwargs: True  # TextAttack calls it on import; the data is in NLTK_DATA

import textattack  # noqa: E402

RECIPES = {
    "pwws": textattack.attack_recipes.PWWSRen2019,
    "deepwordbug": textattack.attack_recipes.DeepWordBugGao2018,
}


class FairWrapper(textattack.models.wrappers.ModelWrapper):
    """Pads to the longest text of a batch, where TextAttack's own wrapper pads to 512 tokens."""

    def __init__(self, name: str) -> None:
        network = transformers.AutoModelForSequenceClassification.from_pretrained(name)
        self.model = network.eval()
        self.tokenizer = transformers.AutoTokenizer.from_pretrained(name)

    def __call__(self, texts: list[str]) -> Any:
        with torch.no_grad():
            inputs = self.tokenizer(texts, padding=True, truncation=True, return_tensors="pt")
            return self.model(**inputs).logits.float()


def attack_row(attack: Any, number: int, row: dict[str, Any]) -> dict[str, Any]:
    result = attack.attack(row["text"], row["label"])
    outcome = {"Successful": "success", "Failed": "failure", "Skipped": "skipped"}
    return {
        "source_row": number,
        "original": row["text"],
        "text": result.perturbed_text(),
        "label": row["label"],
        "outcome": outcome[type(result).__name__.removesuffix("AttackResult")],
        "queries": result.num_queries,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("recipe", choices=RECIPES)
    options = parser.parse_args()
    rows = [json.loads(line) for line in sys.stdin]
    with contextlib.redirect_stdout(sys.stderr):
        textattack.shared.utils.set_seed(0)
        attack = RECIPES[options.recipe].build(FairWrapper(options.model))
        attack.attack("A fine film to warm up on.", 1)
        started = time.perf_counter()
        results = [attack_row(attack, number, row) for number, row in enumerate(rows)]
    for line in [*results, {"seconds": time.perf_counter() - started}]:
        print(json.dumps(line))


if __name__ == "__main__":
    main()
