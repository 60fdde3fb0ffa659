"""The largest groups of near-copies among the rows that the model passed: campaigns that it does not know."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from heapq import nlargest
from itertools import islice
from typing import Any, NamedTuple

_KEPT, _SHOWN, _FEWEST_ROWS = 20_000, 10, 3
_ROWS_NAMED, _SENDERS_NAMED, _MOST_SENDERS = 5, 3, 1_000


class Group(NamedTuple):
    rows: int
    flagged: int
    first_rows: tuple[int, ...]
    """Counted from 0, in the order of the output."""
    senders: tuple[str, ...]
    """The distinct ones, up to `_MOST_SENDERS`."""
    is_new: bool
    """Whether the memory had no row of it before this run."""

    def __str__(self) -> str:
        count, more = len(self.senders), "+" * (len(self.senders) == _MOST_SENDERS)
        senders = (
            f" from {count:,}{more} sender{'s' * (count > 1)} ({_some(self.senders[:_SENDERS_NAMED], count)})"
        )
        return (
            f"{self.rows:,} rows{senders * bool(count)}, {self.flagged:,} flagged, "
            f"{'new' if self.is_new else 'seen before'}: rows {_some(self.first_rows, self.rows)}"
        )


@dataclass
class Groups:
    by_id: dict[str, Group] = field(default_factory=dict)

    def add(self, groups: Iterable[tuple[str, Group]], shift: int) -> None:
        """Of later rows, whose numbers start at `shift`."""
        known = self.by_id
        for name, (rows, flagged, first_rows, senders, is_new) in groups:
            first_rows = tuple([shift + row for row in first_rows])
            if old := known.get(name):
                rows, flagged, first_rows = (
                    old.rows + rows,
                    old.flagged + flagged,
                    old.first_rows + first_rows,
                )
                if senders and len(old.senders) < _MOST_SENDERS:
                    senders = (*old.senders, *(one for one in senders if one not in old.senders))
                else:
                    senders = old.senders
            known[name] = Group(rows, flagged, first_rows[:_ROWS_NAMED], senders[:_MOST_SENDERS], is_new)
        if len(known) > 2 * _KEPT:  # of equally small ones, the latest stay
            self.by_id = dict(nlargest(_KEPT, reversed(known.items()), key=lambda item: item[1].rows)[::-1])

    def largest(self) -> dict[str, Group]:
        large = [item for item in self.by_id.items() if item[1].rows >= _FEWEST_ROWS]
        return dict(sorted(large, key=lambda item: (-item[1].rows, item[1].first_rows))[:_SHOWN])

    def as_list(self) -> list[dict[str, Any]]:
        return [
            {
                "group": name,
                "size": one.rows,
                "flagged": one.flagged,
                "new": one.is_new,
                "senders": len(one.senders),
                "first_senders": list(one.senders[:_SENDERS_NAMED]),
                "first_rows": list(one.first_rows),
            }
            for name, one in self.largest().items()
        ]

    def lines(self) -> list[str]:
        shown = [f"  {name}: {one}" for name, one in islice(self.largest().items(), _SHOWN // 2)]
        return ["The largest groups of near-copies that the model passed:", *shown] if shown else []


def _some(items: Iterable[Any], of: int) -> str:
    shown = [str(item)[:40] for item in items]
    return ", ".join(shown) + ", ..." * (of > len(shown))
