"""A plain callable from a list of texts to scores or labels. It may well be the client of a remote model."""

import pickle
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from fgws_detect.arrays import Floats
from fgws_detect.errors import InputError, ModelUnavailableError
from fgws_detect.text import Text

from .answers import Answers, log_of, normalize_logits
from .base import Adapter
from .calls import Caller
from .failures import UnusableModelError, WrongRowCountError, in_halves
from .frames import FrameInput
from .labels import Label, LabelMap, label_key

_EXPECTED = (
    "the model must return for each text a row of probabilities or logits, a dict of them by label, "
    'the probability of the second of two classes, or a label; for a single logit, say outputs="logits"'
)
_UNCLEAR = (
    "the model's scores lie between 0 and 1 but do not add up to 1; say --multi-label (multi_label=True) "
    'if each is the probability of a label of its own, or --outputs logits (outputs="logits") if they '
    "are logits, or divide them by their sum"
)
_CONVINCING_ROWS = 32
"""A few rows of logits can look like probabilities by chance. This many cannot."""
_TEXTS_TO_FIND_CLASSES = 500
_OVERSHOOT = 1e-3
"""How far beyond 0 and 1 a probability may lie. fastText adds 1e-5 to each, or to each of its factors."""


class _UnclearScoresError(UnusableModelError):
    """Scores that may be logits, a probability for each label, or part of a softmax, which all decide differently."""


class CallableModel(Adapter):
    """Its first answers settle what kind of `outputs` it gives, unless `as_model` was told."""

    tolerance = 1e-4  # there may well be a float32 network behind it
    outputs: str | None = None
    rows_to_doubt = 0
    """How many more rows must look like probabilities before logits are ruled out."""
    may_be_scores = False
    """Whether it is taken to give labels only because each number so far was the integer 0 or 1."""
    has_seen_sample = False
    _batch_size = 256
    _is_remote = True
    _pickled = (*Adapter._pickled, "rows_to_doubt", "may_be_scores", "has_seen_sample")

    def __init__(self, function: Callable[[Any], Any], classes: tuple[Label, ...]) -> None:
        self.function, self._classes = function, classes

    def _arguments(self) -> tuple[Any, dict[str, Any]]:
        return self.function, {"classes": self._classes or None}

    def _configure(self, options: Mapping[str, Any]) -> None:
        self._classes = self._classes or options.get("classes", ())
        self.multi_label = options.get("multi_label", self.multi_label)
        if "outputs" in options:
            self.outputs, self.rows_to_doubt, self.may_be_scores = options["outputs"], 0, False
        if self.frame or "text_column" in options:
            self.frame = (self.frame or FrameInput()).configured(options)

    def _check_threshold(self) -> None:
        """Making the adapter calls nothing, so the first answer may have to show whether the threshold fits."""
        if self._classes and self.outputs:
            super()._check_threshold()

    def saved_options(self) -> dict[str, Any]:
        return super().saved_options() | ({"outputs": self.outputs} if self.outputs else {})

    @property
    def classes(self) -> tuple[Label, ...]:
        if not self._classes:
            self._probe()
        return self._classes

    @property
    def has_scores(self) -> bool:
        if self.outputs is None:
            self._probe()
        return self.outputs != "labels"

    def _probe(self) -> None:
        try:
            self.ask(self.probe_texts(["text"]))
        except _UnclearScoresError:  # the classes are known now, and real texts may yet settle `outputs`
            return
        except ModelUnavailableError:
            raise
        except Exception:  # it is up but refuses a single text, so it may take pairs
            self.ask([("text", "text")])

    def learn_outputs(self, texts: Sequence[Text], labels: Sequence[Any] | None = None) -> None:
        super().learn_outputs(texts, labels)
        if self._is_settled or not len(texts):
            return
        # The classes of a model that gives only labels are those that it is seen to give.
        seen: set[Label] = set()

        def note(batch: list[Text], exact: bool) -> Answers:
            output = self._call(batch)
            self.queries += len(batch)
            if (given := self._labels_in(output)) is None:
                self._scores_in(output)  # if they are unclear, another batch may settle them
            seen.update(label for row in given or () for label in row)
            return Answers.of_labels(np.ones((len(batch), 1), dtype=bool), False)

        caller, sample = Caller(self, note), _varied_sample(texts, labels)
        for part in (sample[:1], sample[1:]):
            if part and not self._is_settled:
                list(in_halves(lambda some: caller.run(some, False), part))  # a row that fails is passed over
        if self.outputs is None:
            raise _UnclearScoresError(_UNCLEAR)
        self.has_seen_sample = True
        if not self._classes:
            self._settle_classes(seen)

    @property
    def _is_settled(self) -> bool:
        return bool(self._classes and self.outputs) and (self.has_seen_sample or not self.may_be_scores)

    def _answers(self, texts: list[Text], exact: bool) -> Answers:
        output = self._call(texts)
        if (given := self._labels_in(output)) is None:
            return self._of_scores(self._scores_in(output))
        if not self._classes:
            self._settle_classes({label for row in given for label in row})
        position = cache(LabelMap(self._classes).position)
        marks = np.zeros((len(given), len(self._classes)), dtype=bool)
        for row, named in zip(marks, given, strict=True):
            row[list(map(position, named))] = True
        return Answers.of_labels(marks, self.multi_label)

    def _call(self, texts: list[Text]) -> Any:
        """The callable's output, as an array or a list with an entry for each text."""
        if self.frame:
            output = self.function(self.frame.table(texts))
        else:
            output = self.function([str(text) if isinstance(text, str) else text for text in texts])
        if hasattr(output, "detach"):
            output = output.tolist()
        elif hasattr(output, "toarray"):
            output = output.toarray()
        elif hasattr(output, "to_numpy"):
            output = output.to_numpy()
        if not (isinstance(output, list | tuple) or (isinstance(output, np.ndarray) and output.ndim)):
            raise InputError(_EXPECTED)
        if len(output) != len(texts):
            raise WrongRowCountError(
                f"the model gave {len(output)} answers for {len(texts)} texts; {_EXPECTED}"
            )
        return output

    def _labels_in(self, output: Any) -> list[list[Label]] | None:
        """The labels of each row, if that is what the model gives."""
        are_floats = isinstance(output, np.ndarray) and output.dtype.kind == "f"
        if self.outputs in ("probabilities", "logits") or (are_floats and self.outputs is None):
            return None
        rows = [_plain(row) for row in output]
        if self.outputs is None or self.may_be_scores:
            cells = [cell for row in rows for cell in (row if isinstance(row, list) else [row])]
            is_whole = bool(cells) and all(type(cell) is int and cell in (0, 1) for cell in cells)
            if any(isinstance(cell, float) for cell in cells) or (is_whole and self.threshold is not None):
                self.outputs, self.may_be_scores = None, False
                return None
            self.may_be_scores = is_whole and (self.multi_label or not isinstance(rows[0], list))
        if self.multi_label:
            given = self._label_lists(rows)
        else:
            kinds = (str, int, float) if self.outputs else (str, int)
            given = [[row] for row in rows] if all(isinstance(row, kinds) for row in rows) else None
        if given is None and self.outputs:
            raise InputError(
                "the model must return a label for each text, or with multi_label a list of labels"
            )
        if given is not None:
            self.outputs = "labels"
        return given

    def _label_lists(self, rows: list[Any]) -> list[list[Label]] | None:
        """From rows that list their labels, or that have a 0 or 1 for each class."""
        if not all(isinstance(row, list) for row in rows):
            return None
        cells = [cell for row in rows for cell in row]
        if self.outputs is None and not all(isinstance(cell, str | int) for cell in cells):
            return None
        width = len(self._classes) or len(rows[0])
        if not cells or any(len(row) != width for row in rows) or any(cell not in (0, 1) for cell in cells):
            return rows
        self._classes = self._classes or tuple(range(width))
        return [[label for label, mark in zip(self._classes, row, strict=True) if mark] for row in rows]

    def _settle_classes(self, seen: set[Label]) -> None:
        if seen and seen <= {0, 1} and not self.multi_label:
            seen = {False, True} if isinstance(next(iter(seen)), bool) else {0, 1}
        if len(seen) < (1 if self.multi_label else 2):
            raise InputError(
                "the model gives only labels: name them all with --classes, or as_model(classes=...)"
            )
        self._classes = tuple(sorted(seen, key=lambda label: (isinstance(label, str), label)))

    def _of_scores(self, scores: Floats) -> Answers:
        if self.outputs is None:
            raise _UnclearScoresError(_UNCLEAR)
        if self.outputs == "logits":
            return Answers.likeliest(normalize_logits(scores, self.multi_label), self.multi_label)
        scores = scores.clip(0, 1)
        logs = log_of(np.hstack([1 - scores, scores]) if self.multi_label or scores.shape[1] == 1 else scores)
        return Answers.likeliest(logs if self.multi_label else normalize_logits(logs), self.multi_label)

    def _scores_in(self, output: Any) -> Floats:
        """A checked row for each text. The model's classes and kind of `outputs` are learned from them."""
        try:
            if rows := _by_label(output):
                self._classes = self._classes or tuple(sorted(rows[0]))
                output = [[row[label] for label in self._classes] for row in rows]
            scores = np.asarray(output, dtype=float)
        except (ValueError, TypeError, KeyError) as error:
            raise InputError(_EXPECTED) from error
        if scores.ndim > 2 or not scores.size:
            raise InputError(_EXPECTED)
        scores = scores.reshape(len(scores), -1)
        is_single = scores.shape[1] == 1 and not self.multi_label
        width = 2 if is_single else scores.shape[1]
        if self._classes and width != len(self._classes):
            raise InputError(f"the model gave {width} scores a text for {len(self._classes)} classes")
        if not np.isfinite(scores).all():
            raise InputError("the model returned a score that is not a finite number")
        self._settle_outputs(scores, is_single)
        self._classes = self._classes or tuple(range(width))
        return scores

    def _settle_outputs(self, scores: Floats, is_single: bool) -> None:
        if self.outputs == "logits":
            return
        in_range = scores.min() >= -_OVERSHOOT and scores.max() <= 1 + _OVERSHOOT
        if in_range and (is_single or self.multi_label or np.abs(scores.sum(axis=1) - 1).max() <= 0.02):
            if self.outputs is None:
                self.outputs, self.rows_to_doubt = "probabilities", _CONVINCING_ROWS
            self.rows_to_doubt = max(0, self.rows_to_doubt - len(scores))
        elif is_single:
            raise InputError(_EXPECTED)
        elif self.outputs is None or self.rows_to_doubt:
            self.outputs, self.rows_to_doubt = None if in_range else "logits", 0
        else:
            raise InputError("the model gives probabilities, but its scores for this text are none")

    def bundle(self, folder: Path) -> str:
        import joblib

        try:
            joblib.dump(self, folder / "model.joblib")
        except (pickle.PicklingError, AttributeError, TypeError) as error:
            raise InputError("only a function at the top level of a module can be bundled") from error
        return "model.joblib"


def _plain(row: Any) -> Any:
    """A row in Python's own types. The top answer of a Hugging Face pipeline is its label."""
    if isinstance(row, Mapping) and isinstance(row.get("label"), str):
        return row["label"]
    if isinstance(row, list | tuple | set | frozenset):
        return [cell.item() if isinstance(cell, np.generic) else cell for cell in row]
    return row.tolist() if hasattr(row, "tolist") else row


def _by_label(output: Any) -> list[Mapping[Label, float]] | None:
    """Rows that name their labels: as dicts, or as Hugging Face's pipelines and servers do."""
    match output[0]:
        case {"labels": [*_], "scores": [*_]}:
            return [dict(zip(row["labels"], row["scores"], strict=True)) for row in output]
        case [{"label": _, "score": _}, *_]:
            return [{entry["label"]: entry["score"] for entry in row} for row in output]
        case {}:
            return list(output)
    return None


def _varied_sample(texts: Sequence[Text], labels: Sequence[Any] | None) -> list[Text]:
    """Texts from all through a sample that may be sorted, and some of each label, however rare."""
    by_label: dict[Any, list[Text]] = {}
    for text, label in zip(texts, () if labels is None else labels, strict=False):
        by_label.setdefault(label_key(label), []).append(text)
    spread = texts[:: -(-len(texts) // _TEXTS_TO_FIND_CLASSES)]
    rare = [text for group in by_label.values() for text in group[:10]]
    return list(dict.fromkeys([*spread, *rare[:_TEXTS_TO_FIND_CLASSES]]))
