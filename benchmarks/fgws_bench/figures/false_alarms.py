"""False alarms, overall and on the kinds of honest text that a detector is most likely to wrong."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import regex

from fgws_detect.text import Text, fields

from ..scoring import Scored
from ..statistics import rate
from .detection import as_name

LONGEST = "longest tenth"
_PATTERNS = {
    "emoji": regex.compile(r"\p{Emoji_Presentation}|\p{Extended_Pictographic}\ufe0f"),
    "links": regex.compile(r"(?i)\bhttps?\b|\bwww\.\w|\w\.(?:com|org|net|io)\b"),
    "code": regex.compile(
        r"(?m)`[^`\n]{1,200}`|```|\w\(\)|\w\([\w\"'][^()\n]{0,80}\)[;:]|</[a-z]\w*>|[{}];?$|\w [=!]= \w"
    ),
}


def kinds_of_text(texts: Sequence[Text], languages: Sequence[str]) -> dict[str, list[int]]:
    """The row numbers of each kind. "Another language" is any but the commonest of `languages`."""
    whole = ["\n".join(fields(text)) for text in texts]
    rows = range(len(whole))
    [(usual, _)] = Counter(languages).most_common(1)
    return {
        LONGEST: sorted(rows, key=lambda row: -len(whole[row]))[: math.ceil(len(rows) / 10)],
        **{kind: [row for row in rows if found.search(whole[row])] for kind, found in _PATTERNS.items()},
        "another language": [row for row in rows if languages[row] != usual],
    }


def false_alarm_figures(honest: Scored, labels: Sequence[Any], languages: Sequence[str]) -> dict[str, Any]:
    """`labels` and `languages` are those of the honest texts."""
    flags, texts = honest.flags, [record.text for record in honest.records]

    def among(groups: Mapping[str, Sequence[int]]) -> dict[str, Any]:
        return {name: rate([flags[row] for row in rows]) for name, rows in groups.items()}

    wrong = [one.flag for one, label in zip(honest.records, labels, strict=True) if one.prediction != label]
    by_language = {
        code: [row for row, own in enumerate(languages) if own == code]
        for code, _ in Counter(languages).most_common()
    }
    return {
        "false_alarms": rate(flags),
        "false_alarms_at_rate": {as_name(fpr): rate(honest.flags_at(fpr)) for fpr in honest.rates},
        "false_alarms_where_the_model_is_wrong": rate(wrong),
        "false_alarms_by_kind": among(kinds_of_text(texts, languages)),
        "false_alarms_by_language": among(by_language),
    }
