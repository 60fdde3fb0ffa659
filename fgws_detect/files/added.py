"""The columns that our commands add to a user's rows, and which of them a new run outdates."""

from collections.abc import Collection

DETECTION = (
    "fgws_flag",
    "fgws_score",
    "fgws_p_value",
    "fgws_prediction",
    "fgws_suspects",
    "fgws_repaired_text",
    "fgws_repaired_prediction",
    "fgws_error",
    "fgws_repaired_pair",
    "fgws_reason",
)
VERDICT = ("fgws_label", "fgws_verdict", "fgws_confidence")
MEMORY = ("fgws_group",)
NORMALIZATION = ("fgws_normalized_text", "fgws_normalized_pair", "fgws_edits")
RULES = ("fgws_source_row", "fgws_rule", "fgws_original_prediction", "fgws_flipped")
ADDED = frozenset((*DETECTION, *VERDICT, *MEMORY, *NORMALIZATION, *RULES))
_OF_ATTACKS = frozenset(("source_row", "original", "recipe", "outcome"))


def is_our_output(names: Collection[str]) -> bool:
    """Whether one of our commands wrote a file with these columns."""
    return not ADDED.isdisjoint(names) or _OF_ATTACKS.issubset(names)


def outdated_columns(
    names: Collection[str], added: Collection[str], *, read: Collection[str | None] = ()
) -> list[str]:
    """Those of a row's or frame's `names` that must go before the columns `added` join it.

    The text may have been edited since an earlier run, so scoring removes all that a scored row was given.
    Normalising and scoring may follow one another, and the second keeps the columns of the first. A rule
    rewrites the text, which outdates everything. A column that this run will `read` stays.
    """
    was_scored = "fgws_flag" in names
    outdated: set[str] = set()
    if "fgws_flag" in added:
        outdated.update(DETECTION, VERDICT, MEMORY, NORMALIZATION if was_scored else ())
    if "fgws_edits" in added:
        outdated.update(NORMALIZATION, () if was_scored else ["fgws_error"])
    if "fgws_rule" in added:
        outdated.update(ADDED)
    return [name for name in names if name in outdated and (name in added or name not in read)]
