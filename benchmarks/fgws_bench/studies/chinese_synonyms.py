"""HowNet synonym attacks on character TF-IDF models, and FGWS against them.

FGWS is tuned and calibrated on the validation split. The first rows of the test split are attacked, and the rest
are the clean side.
"""

from pathlib import Path
from typing import Any

import click
import numpy as np
from sklearn.metrics import roc_auc_score

from fgws_attacks import attack
from fgws_attacks.engine import AttackResult
from fgws_attacks.reporting.metrics import Metrics
from fgws_detect import FGWSDetector, as_model
from fgws_detect.languages import get_language
from fgws_detect.lexicons.hownet import load_hownet
from fgws_detect.models import Model
from fgws_detect.text import Text

from ..datasets import load_split
from ..hownet import hownet_folder
from ..results import cache_option, data_option, write_results
from ..victims import CHINESE_SETS, tfidf_victim

_ATTACKED = 300
_RECIPES = ("pwws", "spo", "pso")


def _attack(
    model: Model, split: tuple[list[Text], list[int]], recipe: str, hownet: Path
) -> list[AttackResult]:
    texts, labels = (column[:_ATTACKED] for column in split)
    return attack(model, texts, labels, recipe, language="zh", hownet=str(hownet), max_edits=0.25)


def _fitted(model: Model, data: Path, name: str, hownet: Path) -> FGWSDetector:
    split = load_split(data, name, "validation")
    wins = [result for result in _attack(model, split, "pwws", hownet) if result.outcome == "success"]
    train, synonyms = load_split(data, name, "train")[0], load_hownet(hownet, language="zh")
    detector = FGWSDetector(model, language="zh", train=train, synonyms=synonyms, fpr=0.05)
    clean = split[0]
    groups = [*range(len(clean)), *(result.source_row for result in wins)]
    detector.fit(clean + [result.text for result in wins], [0] * len(clean) + [1] * len(wins), groups=groups)
    return detector


def _detection(
    detector: FGWSDetector, clean_scores: list[Any], results: list[AttackResult]
) -> dict[str, float]:
    wins = [result for result in results if result.outcome == "success"]
    found = detector.inspect([result.text for result in wins])
    truth = [0] * len(clean_scores) + [1] * len(wins)
    repaired = [row.repaired_prediction == result.label for row, result in zip(found, wins, strict=True)]
    return {
        "auroc": float(roc_auc_score(truth, clean_scores + [row.score for row in found])),
        "flagged": float(np.mean([bool(row.flag) for row in found])),
        "repaired": float(np.mean(repaired)),
    }


def _study(data: Path, cache: Path, name: str) -> dict[str, Any]:
    model, hownet = as_model(tfidf_victim(data, name, cache)), hownet_folder(data, cache)
    detector = _fitted(model, data, name, hownet)
    test = load_split(data, name, "test")
    clean = detector.inspect(test[0][_ATTACKED:])
    figures: dict[str, Any] = {
        "clean_rows": len(clean),
        "false_alarms": float(np.mean([bool(r.flag) for r in clean])),
    }
    for recipe in _RECIPES:
        results = _attack(model, test, recipe, hownet)
        scores = [row.score for row in clean]
        figures[recipe] = Metrics(get_language("zh")).add(results).figures() | _detection(
            detector, scores, results
        )
    return figures


@click.command()
@data_option
@cache_option
def main(data: Path, cache: Path) -> None:
    write_results("chinese_synonyms", {name: _study(data, cache, name) for name in CHINESE_SETS})


if __name__ == "__main__":
    main()
