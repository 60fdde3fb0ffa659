"""From reviewed rows and a clean sample to a new detector."""

import copy
import warnings
from collections import Counter
from dataclasses import replace
from datetime import UTC, datetime
from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fgws_detect.detectors.clean_sample import CleanSample
from fgws_detect.detectors.conformal import BEYOND_LIMIT, check_enough, highest_rate
from fgws_detect.detectors.recall import are_too_many, extrapolated
from fgws_detect.detectors.scoring import Scored
from fgws_detect.errors import InputError
from fgws_detect.lexicons.hashing import digests
from fgws_detect.models import Answers
from fgws_detect.models.labels import given_outcomes
from fgws_detect.text import Text
from fgws_detect.text.samples import FEWEST_TEXTS

from .keys import exact_keys, loose_keys
from .likeness import PENALTY, Likeness, Rows
from .record import Lessons
from .terms import causes, written_terms

Mask = NDArray[np.bool_]

_MOST_SHARE, _REPORTS_FOR_IT = (
    0.5,
    20,
)  # the likeness check's share of the false alarms, from so many reports on
_ORDINARY = 0.95  # the quantile of the honest scores that `Lessons.ordinary` is
_PENALTIES = (1.0, 0.1, PENALTY, PENALTY)
"""A strong penalty comes first, since bad rows among the honest ones mislead such a fit least."""
_REACH = 0.85  # how high a campaign's rows score, from the median honest row (0) to the mean report (1)
_FEWEST_TO_TEST = 12


class Learner:
    """One lesson for `detector`, which stays as it is. `earlier` may be the lessons of another model's detector."""

    def __init__(self, detector: Any, earlier: Lessons | None, clean: list[Text], labels: list[Any]) -> None:
        check_enough(len(clean), detector.fpr)
        self.old, self.new = detector, copy.copy(detector)
        self.new.lessons_ = None
        self.earlier, self.clean, self.labels = earlier or Lessons(), clean, list(labels)
        self.rate, self.scored = highest_rate(detector.fpr), self.new._scored_sample(clean)
        self.harmless = detector._harmless(clean[0])
        self.harmless = self.harmless & (detector._is_filter() or not detector.model_.multi_label)
        self.checked = self.harmless | (not self.harmless.any())
        self.keys = loose_keys(clean)

    def learn(self, texts: list[Text], labels: list[Any]) -> Any:
        """The new detector. Of the rows with one text, the last counts."""
        truth, keys = given_outcomes(self.old.model_, labels), exact_keys(texts).tolist()
        labelled = np.flatnonzero(truth.any(axis=1)).tolist()
        if not (rows := list({keys[row]: row for row in labelled}.values())):
            raise InputError("none of the reviewed rows has a label")
        times: Counter[int] = Counter(loose_keys(texts[row] for row in labelled).tolist())
        texts, truth = [texts[row] for row in rows], truth[rows]
        scored = self.old._scored_before_lessons(texts)
        is_bad = self._are_bad(truth)
        if not self.harmless.any():  # with no bad class, a report is a row that the model gets wrong
            is_bad = (truth != self.old.model_.decide(texts).holds).any(axis=1)
        reports, cleared = list(compress(texts, is_bad)), list(compress(texts, ~is_bad))
        cleared_labels = {keys[row]: labels[row] for row in compress(rows, ~is_bad)}
        self.labels = list(map(cleared_labels.get, exact_keys(self.clean).tolist(), self.labels))

        distinct = list(dict(zip(loose_keys(reports).tolist(), reports, strict=True)).values())
        self._sort_sample(distinct)
        likeness = self._fitted(self._counted(distinct), cleared)
        disputed = self._disputed(distinct, times)
        was_flagged = self.old._over_threshold(scored) > 0
        terms = causes(self.old, list(compress(texts, ~is_bad & was_flagged)), ~self.harmless)
        terms -= (revoked := {term for text in reports for term in written_terms(text)})
        earlier, reported = self.earlier, np.setdiff1d(loose_keys(reports), disputed)
        lessons = replace(
            earlier,
            reported=np.union1d(np.setdiff1d(earlier.reported, loose_keys(cleared)), reported),
            cleared=np.union1d(np.setdiff1d(earlier.cleared, exact_keys(reports)), exact_keys(cleared)),
            terms=np.union1d(np.setdiff1d(earlier.terms, digests(revoked)), digests(terms)),
        )
        self._finish(self._scaled(lessons, likeness))

        passes = self.checked[scored.outcomes]
        before, after = self._flags(texts, scored)
        figures = {
            "reported": _counts(before, after, is_bad & passes),
            "alike": self._held_out(distinct, cleared),
            "cleared": _counts(before, after, ~is_bad & passes),
            "honest": self._false_alarms(),
        }
        entry = {
            "date": datetime.now(UTC).strftime("%Y-%m-%d %H:%M UTC"),
            "reported": len(reports),
            "cleared": len(cleared),
            "terms": len(terms),
            "disputed": len(disputed),
            "stopped_by_model": int((~is_bad & ~passes).sum()),
            "taken_as_bad": int((self.is_bad & ~self.is_labelled & self.checked[self.scored.outcomes]).sum()),
            "unlabelled": int((self._honest & ~self.is_labelled).sum()),
            "figures": figures,
        }
        self.new.lessons_ = replace(self.new.lessons_, history=[*earlier.history, entry])
        return self.new

    def carry_over(self) -> Any:
        """The detector with the earlier lessons, whose weights stay as they are."""
        self._sort_sample([])
        if len((likeness := self.earlier.likeness).grams):
            self.is_bad |= self._campaign(likeness, likeness.read(self.clean))
        self._finish(self._scaled(self.earlier, likeness))
        return self.new

    def _are_bad(self, truth: Mask) -> Mask:
        """Only a filter has bad classes."""
        unused = np.zeros(truth.shape)
        passes = Answers(unused, unused, truth, self.old.model_.multi_label).passes(self.harmless)
        return np.asarray(truth.any(axis=1) & ~passes & self.harmless.any())

    def _sort_sample(self, reports: list[Text]) -> None:
        """Which of the sample's rows are bad, and which could stand for new honest rows."""
        truth = given_outcomes(self.old.model_, self.labels)
        self.is_labelled, self.is_bad = np.asarray(truth.any(axis=1)), self._are_bad(truth)
        self.is_bad |= np.isin(self.keys, self.earlier.reported) & ~self.is_labelled
        self.is_distinct = CleanSample.of(self.clean, None, (), reports).kept
        self.is_usable = self.checked[self.scored.outcomes] & (self.scored.scores < BEYOND_LIMIT)
        self.is_reviewed = np.isin(self.keys, loose_keys(reports))

    @property
    def _honest(self) -> Mask:
        return np.asarray(self.is_distinct & self.is_usable & ~self.is_bad)

    def _counted(self, reports: list[Text]) -> Likeness:
        is_new = ~np.isin(loose_keys(reports), self.earlier.reported)
        return self.earlier.likeness.with_reports(reports, is_new)

    def _fitted(self, likeness: Likeness, cleared: list[Text], *, searches: bool = True) -> Likeness:
        """If it `searches`, unlabelled rows of the sample that belong to the reported campaigns are marked as bad."""
        if not len(likeness.grams):
            return likeness
        cleared = list(compress(cleared, ~np.isin(loose_keys(cleared), self.keys)))
        rows, is_found = likeness.read([*self.clean, *cleared]), np.zeros(len(self.clean), bool)
        for penalty in _PENALTIES if searches and not self.is_labelled[self._honest].all() else [PENALTY]:
            honest = np.r_[self._honest & ~is_found, np.ones(len(cleared), bool)]
            likeness = likeness.fitted(rows.take(honest), penalty)
            is_found = self._campaign(likeness, rows, is_found) & searches
        self.is_bad |= is_found
        return likeness

    def _campaign(self, likeness: Likeness, rows: Rows, found: Any = np.False_) -> Mask:
        """The unlabelled rows that are nearer to the reports than to the others, if the reports stand out at all.

        Honest rows on the same subject lie there too, but a campaign's own rows reach as high as its reports.
        """
        scores = likeness.scores(rows)[: len(self.clean)]
        if not (honest := self._honest & ~found).any():
            return np.zeros(len(scores), bool)
        median, by_chance = np.median(scores[honest]), extrapolated(scores[honest], self.rate)
        gap = (likeness.mean_report @ likeness.weights).mean() - median
        is_high = (scores > max(by_chance, median + gap / 2)) & ~self.is_labelled
        top = np.quantile(scores[is_high], 0.75) if is_high.any() else median
        return np.asarray(is_high & (median + gap > by_chance and top > median + _REACH * gap))

    def _disputed(self, reports: list[Text], times: Counter[int]) -> list[int]:
        """The keys of reports that are set aside, since the sample has their text more often than the rate allows.

        Unlabelled copies do not count against a report that was made several times, or that resembles the others.
        """
        counts = self.is_usable & ~self.is_bad & self.is_reviewed
        labelled, others = (
            Counter(self.keys[counts & own].tolist()) for own in (self.is_labelled, ~self.is_labelled)
        )
        costs = labelled + Counter({key: n - 1 for key, n in others.items() if times[key] < FEWEST_TEXTS})
        allowed, disputed = max(1, _MOST_SHARE * self.rate * self.is_usable.sum()), []
        for key, cost in reversed(costs.most_common()):
            if (allowed := allowed - cost) < 0:
                disputed.append(key)
        is_disputed = np.isin(self.keys, np.array(disputed, np.uint64))
        if disputed:
            warnings.warn(
                f"{len(disputed):,} reported text(s) will not be stopped for their own sake: the clean sample has "
                f"them {is_disputed.sum():,} times, as in its row {is_disputed.argmax() + 1:,}, and does not label "
                "them as bad. If they are bad, label them so there",
                stacklevel=5,
            )
        self.is_bad |= self.is_reviewed & ~is_disputed
        return disputed

    def _scaled(self, lessons: Lessons, likeness: Likeness) -> Lessons:
        """With the likeness on a scale at which it gets its share of the false alarms."""
        check_enough(int(self._honest.sum()), self.old.fpr)
        others, slope, offset = self.scored.scores[self._honest], 0.0, 0.0
        if len(likeness.grams):
            share = _MOST_SHARE * min(1, likeness.reports / _REPORTS_FOR_IT)
            own = likeness.scores(likeness.read(list(compress(self.clean, self._honest))))
            start, end = np.quantile(own, [0.5, 1 - share * self.rate])
            low, high = np.quantile(others, [0.5, 1 - (1 - share) * self.rate])
            slope = float(max(high - low, 1) / max(end - start, 0.1))
            offset = float(low - slope * start)
        return replace(
            lessons,
            likeness=likeness,
            checked=self.checked,
            slope=slope,
            offset=offset,
            lowest=float(min(0, self.scored.scores.min())),
            ordinary=float(np.quantile(others, min(_ORDINARY, 1 - self.rate))),
        )

    def _finish(self, lessons: Lessons) -> None:
        """Gives the new detector its lessons. With no likeness check, a threshold that still holds stays."""
        kept = ~self.is_usable | self._honest
        texts, self.new.lessons_ = list(compress(self.clean, kept)), lessons
        scored = self.new._with_lessons(texts, self.scored.subset(kept), is_sample=True)
        flags, self.new.reset_recall_ = self.new._over_threshold(scored)[self._honest[kept]] > 0, {}
        if len(lessons.likeness.grams) or are_too_many(flags.sum(), self.rate * len(flags)):
            self.new._reset_threshold(texts, list(compress(self.labels, kept)), scored)

    def _flags(self, texts: list[Text], scored: Scored) -> list[Mask]:
        """Those of the old detector and of the new."""
        return [one._over_threshold(one._with_lessons(texts, scored)) > 0 for one in (self.old, self.new)]

    def _false_alarms(self) -> list[int]:
        """On the sample as it came, with its copies. Raises if the lessons take them beyond the rate."""
        before, after = self._flags(self.clean, self.scored)
        counted = self.is_usable & ~self.is_bad
        total, was, now = counts = _counts(before, after, counted)
        if are_too_many(now, self.rate * total) and now - was > self.rate * total:
            commonest = Counter(self.keys[counted & after & ~before].tolist()).most_common(1)[0][0]
            raise InputError(
                f"these reports would break the false-alarm rate: {now:,} of the clean sample's {total:,} honest rows "
                f"({now / total:.1%}) would be flagged, up from {was:,}. Most often that is the text of its row "
                f"{(self.keys == commonest).argmax() + 1:,}: clear it among the reviewed rows, or label it as bad"
            )
        return counts

    def _held_out(self, reports: list[Text], cleared: list[Text]) -> list[int]:
        """The counts of flags on the last quarter of the new reports, after a lesson on the others."""
        new = list(compress(reports, ~np.isin(loose_keys(reports), self.earlier.reported)))
        if len(new) < _FEWEST_TO_TEST:
            return [0, 0, 0]
        held = new[-(len(new) // 4) :]
        likeness = self._fitted(self._counted(new[: -len(held)]), cleared, searches=False)
        lessons, scored = self._scaled(self.earlier, likeness), self.old._scored_before_lessons(held)
        after = self.new._over_threshold(lessons.applied(held, scored, self.old._scored_before_lessons)) > 0
        return _counts(self._flags(held, scored)[0], after, self.checked[scored.outcomes])


def _counts(before: Mask, after: Mask, among: Mask) -> list[int]:
    """How many rows are `among`, and how many of those are flagged before and after the lesson."""
    return [int(own.sum()) for own in (among, before & among, after & among)]
