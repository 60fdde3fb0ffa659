"""A Hugging Face model that answers a question with a span of the passage."""

from collections.abc import Sequence
from typing import Any

import torch

from fgws_detect.models.transformers.auxiliary import AuxiliaryModel
from fgws_detect.text import encodable

from .questions import Question

_WINDOW, _STRIDE, _LONGEST_ANSWER = 384, 128, 30
_LONGEST_QUESTION = 200  # characters


class Reader(AuxiliaryModel):
    auto_class = "AutoModelForQuestionAnswering"
    needs_offsets = True

    def __init__(self, name: str, *, device: str = "auto") -> None:
        super().__init__(name, device=device, precision="float32")

    def windows(self, questions: Sequence[Question]) -> Any:
        """A long passage becomes several that overlap."""
        longest = min(_WINDOW, self.window)
        return self.tokenizer(
            [encodable(q.question[:_LONGEST_QUESTION]) for q in questions],
            [encodable(q.context) for q in questions],
            truncation="only_second",
            max_length=longest,
            stride=min(_STRIDE, longest // 4),
            return_overflowing_tokens=True,
        )

    def answers(self, questions: Sequence[Question]) -> list[str]:
        if not questions:
            return []
        encoded = self.windows(questions)

        def spans(batch: dict[str, Any], rows: list[int]) -> list[tuple[float, int, int]]:
            output = self.network(**batch)
            logits = zip(rows, output.start_logits.cpu(), output.end_logits.cpu(), strict=True)
            return [_best_span(encoded.encodings[row], starts, ends) for row, starts, ends in logits]

        best = [(-torch.inf, 0, 0)] * len(questions)
        for owner, span in zip(encoded["overflow_to_sample_mapping"], self._map(encoded, spans), strict=True):
            best[owner] = max(best[owner], span)
        return [
            question.context[start:end] for question, (_, start, end) in zip(questions, best, strict=True)
        ]

    def training_rows(self, questions: Sequence[Question]) -> list[dict[str, Any]]:
        """A window without the answer points at its first token."""
        encoded, rows = self.windows(questions), []
        for row, owner in enumerate(encoded["overflow_to_sample_mapping"]):
            first, last = token_span(
                encoded.encodings[row], questions[owner].start, questions[owner].end
            ) or (0, 0)
            inputs = {
                name: encoded[name][row] for name in self.tokenizer.model_input_names if name in encoded
            }
            rows.append({**inputs, "start_positions": first, "end_positions": last})
        return rows


def token_span(encoding: Any, start: int, end: int) -> tuple[int, int] | None:
    """The first and last token of a stretch of the passage; None unless all of it is in this window."""
    passage = [i for i, side in enumerate(encoding.sequence_ids) if side == 1]
    inside = [i for i in passage if encoding.offsets[i][0] < end and start < encoding.offsets[i][1]]
    is_whole = inside and encoding.offsets[passage[0]][0] <= start and end <= encoding.offsets[passage[-1]][1]
    return (inside[0], inside[-1]) if is_whole else None


def _best_span(encoding: Any, starts: Any, ends: Any) -> tuple[float, int, int]:
    passage = [i for i, side in enumerate(encoding.sequence_ids) if side == 1]
    if not passage:
        return -torch.inf, 0, 0
    totals = starts[passage, None] + ends[None, passage]
    totals = totals.masked_fill(
        ~torch.ones_like(totals, dtype=torch.bool).triu().tril(_LONGEST_ANSWER - 1), -torch.inf
    )
    first, last = divmod(int(totals.argmax()), len(passage))
    return float(totals.max()), encoding.offsets[passage[first]][0], encoding.offsets[passage[last]][1]
