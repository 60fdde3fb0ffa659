"""From the embeddings' space back to text."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import torch
from torch import Tensor

from fgws_detect.models.transformers.huggingface import HuggingFaceModel
from fgws_detect.text import Edit, Text, encodable, fields

from ..engine import Goal
from .aim import Aim
from .surface import Surface, map_surfaces

# A word is far beyond the tangent's reach. Where the gradient is steep, a long move in any direction tends to help.
_BEYOND_TANGENT = 0.2


class GainRequest(NamedTuple):
    """How much would each of `edits`, made on `text`, help towards `goal`?"""

    text: Text
    edits: Sequence[Edit]
    goal: Goal


@dataclass(frozen=True, eq=False)
class TokenSpace:
    model: HuggingFaceModel

    @cached_property
    def table(self) -> Tensor:
        table: Tensor = self.model.network.get_input_embeddings().weight.detach()
        return table

    def estimates(self, requests: list[GainRequest]) -> list[list[float]]:
        """One backward pass a text. A substitute of several pieces counts as their mean."""

        def work(surface: Surface, rows: list[int], ids: Tensor) -> list[list[float]]:
            gradients = surface.gradient(
                surface.zeros(), surface.rows(), _aim([requests[i].goal for i in rows], ids).gain
            )[1]
            real = surface.movable[..., 0].bool()
            return [
                self._estimated(requests[row], ids[i, real[i]], gradients[i, real[i]])
                for i, row in enumerate(rows)
            ]

        return map_surfaces(self.model, [request.text for request in requests], work)

    def nearest(
        self, attack: Callable[[Surface, Aim], Tensor], requests: list[tuple[Text, Goal]]
    ) -> list[list[Edit]]:
        """Perturb each text, and give each token that is then nearer to another that other's place."""

        def work(surface: Surface, rows: list[int], ids: Tensor) -> list[list[Edit]]:
            moved = self.table[ids] + attack(surface, _aim([requests[i][1] for i in rows], ids))
            real = surface.movable[..., 0].bool()
            return [
                self._decoded(requests[row][0], ids[i, real[i]], moved[i, real[i]])
                for i, row in enumerate(rows)
            ]

        return map_surfaces(self.model, [text for text, _ in requests], work)

    def _spans(self, text: Text) -> list[Edit]:
        """Of the tokens that may be moved."""
        encoding, tokenizer = self.model.encode([text]).encodings[0], self.model.tokenizer
        fixed = set(tokenizer.all_special_ids) - {tokenizer.unk_token_id}
        tokens = zip(encoding.ids, encoding.offsets, encoding.sequence_ids, strict=True)
        return [
            Edit(start, end, "", field or 0) for index, (start, end), field in tokens if index not in fixed
        ]

    def _estimated(self, request: GainRequest, ids: Tensor, gradient: Tensor) -> list[float]:
        spans, sides = self._spans(request.text), fields(request.text)
        spaced = [
            " " * (sides[e.field][e.start - 1 : e.start] == " ") + encodable(e.replacement)
            for e in request.edits
        ]
        pieces = self.model.tokenizer(spaced, add_special_tokens=False)["input_ids"]
        new = torch.stack([self.table[own or [0]].mean(dim=0) for own in pieces])
        covered = [
            [s.field == e.field and s.start < e.end and e.start < s.end for s in spans] for e in request.edits
        ]
        under = gradient.new_tensor(covered)
        gains = ((under @ gradient) * new).sum(dim=1) - under @ (gradient * self.table[ids]).sum(dim=1)
        distances = 1 - torch.cosine_similarity(under @ self.table[ids], new)
        estimates: list[float] = (
            gains + _BEYOND_TANGENT * distances * (under @ gradient.norm(dim=1))
        ).tolist()
        return estimates

    def _decoded(self, text: Text, ids: Tensor, moved: Tensor) -> list[Edit]:
        tokenizer = self.model.tokenizer
        nearest = torch.cdist(moved, self.table[: len(tokenizer)]).argmin(dim=1).tolist()
        return [
            span._replace(replacement=tokenizer.decode([new]).strip().removeprefix("##"))
            for span, old, new in zip(self._spans(text), ids.tolist(), nearest, strict=True)
            if new != old
        ]


def _aim(goals: list[Goal], like: Tensor) -> Aim:
    """All rows of a run have a target, or none has."""
    targets = None if goals[0].target is None else like.new_tensor([goal.target for goal in goals])
    return Aim(like.new_tensor([goal.label for goal in goals]), targets)
