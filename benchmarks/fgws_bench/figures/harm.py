"""What a defence does to rows that nobody attacked."""

from collections.abc import Callable, Sequence
from typing import Any

from fgws_detect.languages import Language
from fgws_detect.text import Text, fields

from ..defending import share_changed
from ..scoring import Defended
from ..splits import Part
from ..statistics import rate


def harm_figures(
    clean: Part,
    bare: Sequence[Any],
    defended: Sequence[Defended],
    language: Language,
    is_harmless: Callable[[Any], bool] | None,
) -> dict[str, Any]:
    """Each rate is over rows that the bare model, whose predictions are `bare`, had right.

    With `is_harmless`, which takes a label, they are divided into honest and bad ones. Without it all count as
    honest, and any change of label is harm. It is the label that counts, whether or not the row is also for review.
    """
    side = is_harmless or (lambda label: label)
    right = [row for row, label in enumerate(clean.labels) if side(bare[row]) == side(label)]
    honest = [row for row in right if is_harmless is None or is_harmless(bare[row])]
    bad = sorted(set(right) - set(honest))

    turned = {row: side(defended[row].label) != side(bare[row]) for row in right}

    def units(text: Text) -> Sequence[str]:
        whole = " ".join(fields(text))
        return whole.split() if language.has_spaces else whole

    before, after = [units(clean.texts[r]) for r in honest], [units(defended[r].text) for r in honest]
    return {
        "newly_wrong": rate(list(turned.values())),
        "newly_blocked": rate([turned[row] for row in honest]) if is_harmless else None,
        "turned_without_review": rate([turned[row] and not defended[row].review for row in honest]),
        "newly_passed": rate([turned[row] for row in bad]),
        "sent_to_review": rate([defended[row].review for row in honest]),
        "words_changed": share_changed(before, after) if honest else None,
    }
