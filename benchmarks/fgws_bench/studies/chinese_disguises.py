"""The `chinese` recipes against character TF-IDF models, and what the Chinese normaliser makes of them."""

from typing import Any

from fgws_attacks.transformations.chinese_disguises import KINDS
from fgws_detect import TextNormalizer
from fgws_detect.models import Model

from ..context import Context
from ..datasets import load_split
from ..defending import (
    Defence,
    Defended,
    are_right,
    attack_figures,
    attacked,
    flips_undone,
    percent,
    share_changed,
)
from .common import tfidf_victim

ATTACKED = {"waimai": 200, "chnsenticorp_hotel": 40}
ATTACKED_DEFENDED = 50


def harm(model: Model, texts: list[Any], labels: list[int], defence: Defence) -> dict[str, float]:
    """Changes of width and script do not count."""
    converted: list[Any] = TextNormalizer("zh", steps=["styled", "variants", "traditional"]).transform(texts)
    after = defence(texts)
    return {
        "characters_changed": share_changed(converted, after),
        "texts_changed": percent([old != new for old, new in zip(converted, after, strict=True)]),
        "accuracy": percent(are_right(model, after, labels)),
    }


def study(context: Context, name: str) -> dict[str, Any]:
    data, cache = context.data, context.cache / "chinese-disguises"
    model = tfidf_victim(context, name, "zh")
    texts, labels = load_split(data, name, "test")
    defences: dict[str, Defence] = {
        "unfitted": TextNormalizer("zh").transform,
        "fitted": TextNormalizer("zh").fit(load_split(data, name, "train")[0]).transform,
    }
    figures: dict[str, Any] = {
        "clean": {
            "texts": len(texts),
            "accuracy": percent(are_right(model, texts, labels)),
            **{how: harm(model, texts, labels, defence) for how, defence in defences.items()},
        }
    }
    sample = texts[: ATTACKED[name]], labels[: ATTACKED[name]]
    for recipe in ("chinese", *(f"chinese-{kind}" for kind in KINDS if name == "waimai")):
        rows = attacked(cache / f"{name}-{recipe}.json", model, sample, recipe, language="zh")
        figures[recipe] = attack_figures(rows) | {
            how: flips_undone(model, d, rows) for how, d in defences.items()
        }
    if name == "waimai":
        fewer = texts[:ATTACKED_DEFENDED], labels[:ATTACKED_DEFENDED]
        figures["defended"] = {
            how: attack_figures(
                attacked(cache / f"{name}-{how}.json", Defended(d, model), fewer, "chinese", language="zh")
            )
            for how, d in defences.items()
        }
    return figures


def run(context: Context) -> dict[str, Any]:
    return {name: study(context, name) for name in ATTACKED}
