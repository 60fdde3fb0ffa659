"""What an experiment's figures mean, in plain words."""

from statistics import fmean
from typing import Any

from ..figures.false_alarms import LONGEST
from ..statistics import FEW, precision

_LOWEST_RATE = "0.1%"


def verdict(figures: dict[str, Any]) -> list[str]:
    """Sentences about the first detector of the grid, beginning with the family that it catches least."""
    name, detector = next(iter(figures["detectors"].items()))
    if not detector["families"]:
        return [
            "No attack fooled the model, so there was nothing to detect.",
            _false_alarms(figures, detector),
        ]
    family = weakest_family(detector["families"])
    lines = [
        _weakest(name, family, detector["families"]),
        _next_weakest(detector["families"], family),
        _weakest_kind(detector["families"], family),
        _passes(figures, detector),
        _false_alarms(figures, detector),
        _lowest_rate(figures, detector, family),
        _harm(detector["harm"]),
        _precision(detector),
        _better_detector(figures),
        _adaptive(figures["adaptive"].get(name, {}).get("bypassed")),
    ]
    return [line for line in lines if line]


def weakest_family(families: dict[str, Any]) -> str:
    """The one with the lowest recall. One with a handful of cases comes first only if it is surely the lowest."""

    def recall(family: str) -> float:
        own = families[family]["recall"]
        return float(own["value"] if own["texts"] >= FEW else own["interval"][1])

    return min(families, key=recall)


def in_words(rate: dict[str, Any]) -> str:
    """A percentage, or for a handful of cases the count."""
    return f"{rate['value']:g}%" if rate["texts"] >= FEW else f"{rate['count']} of {rate['texts']}"


def _weakest(name: str, family: str, families: dict[str, Any]) -> str:
    recall = families[family]["recall"]
    opening = (
        f"The {'weakest' if len(families) > 1 else 'only'} family is {family}. The {name} detector catches"
    )
    if recall["texts"] < FEW:
        return f"{opening} {in_words(recall)} such evasions, which are too few for a percentage."
    return f"{opening} {_share(recall)}."


def _next_weakest(families: dict[str, Any], weakest: str) -> str | None:
    """A family that seldom fools the model must not hide one that often does."""
    ample = {name: own for name, own in families.items() if own["recall"]["texts"] >= FEW}
    if weakest in ample or not ample:
        return None
    recall = ample[family := weakest_family(ample)]["recall"]
    return f"Of the families with cases enough it is {family}, with {_share(recall)}."


def _share(recall: dict[str, Any]) -> str:
    low, high = recall["interval"]
    return f"{in_words(recall)} of {recall['texts']:,} such evasions (95% interval: {low:.0f} to {high:.0f}%)"


def _weakest_kind(families: dict[str, Any], family: str) -> str | None:
    """A sender keeps to the one way that works, which a family's mean can hide."""
    kinds = {kind: own for one in families.values() for kind, own in one["recipes"].items()}
    kind = min(kinds, key=lambda kind: kinds[kind]["interval"][1], default=None)
    if kind is None or kinds[kind]["interval"][1] >= families[family]["recall"]["interval"][0]:
        return None
    return f"The weakest single kind is {kind}, with {in_words(kinds[kind])} caught."


def _passes(figures: dict[str, Any], detector: dict[str, Any]) -> str:
    tried, passed = (
        sum(one[key] for one in figures["attacks"].values()) for key in ("attacked", "successes")
    )
    through = [family["passed_guard"] for family in detector["families"].values()]
    count, texts = (sum(one[key] for one in through) for key in ("count", "texts"))
    sample = "" if texts == passed else f" of {texts:,}"
    return f"Of {tried:,} evasions tried, {passed:,} fool the bare model and {count:,}{sample} the guard too."


def _false_alarms(figures: dict[str, Any], detector: dict[str, Any]) -> str:
    grid, longest = figures["grid"], detector["false_alarms_by_kind"][LONGEST]
    texts = "clean texts" if grid["guard"] is None else "the honest texts that the model passes"
    line = (
        f"The detector flags {in_words(detector['false_alarms'])} of {texts}, where {100 * grid['fpr']:g}% was "
        f"asked for, and {in_words(longest)} in their longest tenth."
    )
    groups = {**detector["false_alarms_by_kind"], **detector["false_alarms_by_language"]}
    wronged = [
        f"{group} ({in_words(own)})"
        for group, own in groups.items()
        if own and group != LONGEST and own["count"] > 1 and own["interval"][0] > 200 * grid["fpr"]
    ]
    return line + (f" It is well over twice the rate for: {', '.join(wronged)}." if wronged else "")


def _lowest_rate(figures: dict[str, Any], detector: dict[str, Any], family: str) -> str | None:
    if figures["grid"]["guard"] is None or figures["grid"]["fpr"] <= 0.001:
        return None
    if not (recall := detector["families"][family]["at_rate"].get(_LOWEST_RATE)):
        return f"The sample is too small for a threshold at {_LOWEST_RATE}."
    return f"At {_LOWEST_RATE} false alarms it catches {in_words(recall)} for {family}."


def _harm(harm: dict[str, Any]) -> str | None:
    review = harm["sent_to_review"]
    if not review:
        return None
    if not harm["newly_blocked"]:
        return (
            f"Of {review['texts']:,} clean texts that the model has right, the guard turns "
            f"{harm['newly_wrong']['count']:,} wrong and sends {review['count']:,} to review."
        )
    passed = harm["newly_passed"]
    return (
        f"Of {review['texts']:,} honest texts that the model passes, the guard stops "
        f"{harm['newly_blocked']['count']:,}, {harm['turned_without_review']['count']:,} of them with no review."
    ) + (
        f" Of {passed['texts']:,} bad ones that the model catches, it passes {passed['count']:,}."
        if passed
        else ""
    )


def _precision(detector: dict[str, Any]) -> str | None:
    if (
        min(detector["false_alarms"]["count"], *(f["recall"]["texts"] for f in detector["families"].values()))
        < FEW
    ):
        return None
    real = precision(_mean_recall(detector) / 100, detector["false_alarms"]["value"] / 100, 0.01)
    return f"If one row in a hundred is an attack, {real:.0f}% of the flags are real."


def _better_detector(figures: dict[str, Any]) -> str | None:
    detectors = figures["detectors"]
    best = max(detectors, key=lambda name: _mean_recall(detectors[name]))
    return None if best == next(iter(detectors)) else f"The {best} detector catches more on average."


def _adaptive(bypassed: dict[str, Any] | None) -> str | None:
    if not bypassed:
        return None
    return f"An attacker who can query the detector gets past it on {in_words(bypassed)} of the texts."


def _mean_recall(detector: dict[str, Any]) -> float:
    """A family with only a handful of successes counts for less."""
    recalls = [family["recall"] for family in detector["families"].values()]
    return fmean([recall["value"] for recall in recalls], [min(recall["texts"], FEW) for recall in recalls])
