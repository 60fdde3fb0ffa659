"""Rules applied to the rows of a file: more training data, or a test of a model."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from fgws_detect.files import Row, Table
from fgws_detect.models import Model
from fgws_detect.text import Text, apply_edits, fields, row_problem

from .rule import Rule, tokenize

RULE_COLUMNS = ("fgws_source_row", "fgws_rule")
MODEL_COLUMNS = ("fgws_original_prediction", "fgws_prediction", "fgws_flipped")

_LONGEST = 50_000


class Application:
    """Makes a copy of a row for each rule that matches it, and counts."""

    def __init__(self, rules: Sequence[Rule], table: Table, model: Model | None) -> None:
        self.rules, self.model = rules, model
        self._columns = [name for name in (table.text_column, table.pair_column) if name]
        self.applied: Counter[Rule] = Counter()
        self.flipped: Counter[Rule] = Counter()
        self.rows = self.unusable_rows = self.flipped_rows = 0

    def rewrite(self, rows: Sequence[Row]) -> list[dict[str, Any]]:
        found = [
            (self.rows + i, row, rule, text)
            for i, row in enumerate(rows)
            for rule, text in self._variants(row.text)
        ]
        self.rows += len(rows)
        self.applied.update(rule for _, _, rule, _ in found)
        records = [
            row.cells
            | dict(zip(self._columns, fields(text), strict=True))
            | dict(zip(RULE_COLUMNS, (number, str(rule)), strict=True))
            for number, row, rule, text in found
        ]
        if self.model and found:
            self._judge(self.model, found, records)
        return records

    def _variants(self, text: Any) -> list[tuple[Rule, Text]]:
        if row_problem(text) or sum(map(len, fields(text))) > _LONGEST:
            self.unusable_rows += 1
            return []
        tokens = tokenize(text)
        return [
            (rule, apply_edits(text, edits)) for rule in self.rules if (edits := rule.edits(text, tokens))
        ]

    def _judge(
        self, model: Model, found: list[tuple[int, Row, Rule, Text]], records: list[dict[str, Any]]
    ) -> None:
        texts = [model.row(text, row.cells) for _, row, _, new in found for text in (row.text, new)]
        model.learn_outputs(texts)
        predictions = model.predictions(model.decide(texts))
        answers = zip(predictions[::2], predictions[1::2], strict=True)
        flipped_rows = set()
        for (number, _, rule, _), record, (before, after) in zip(found, records, answers, strict=True):
            record.update(zip(MODEL_COLUMNS, (before, after, before != after), strict=True))
            if before != after:
                self.flipped[rule] += 1
                flipped_rows.add(number)
        self.flipped_rows += len(flipped_rows)

    def lines(self) -> list[str]:
        lines = [
            f"{rule}: applied to {self.applied[rule]:,} rows"
            + f", flipped {self.flipped[rule]:,}" * bool(self.model)
            for rule in self.rules
        ]
        if self.model:
            lines.append(f"Some rule flipped the prediction of {self.flipped_rows:,} of {self.rows:,} rows.")
        if self.unusable_rows:
            lines.append(f"{self.unusable_rows:,} rows had no text, or more than {_LONGEST:,} characters.")
        return lines
