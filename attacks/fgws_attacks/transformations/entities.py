"""PWWS's swap of a name for one that is typical of the other classes. It changes facts, so it is opt-in."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from fgws_detect.errors import InputError
from fgws_detect.models import Model
from fgws_detect.models.labels import LabelMap
from fgws_detect.text import Edit, Word, as_rows, as_texts, fields, overlap

from .. import resources
from ..engine import Example, Steps, ask
from ..models.entities import DEFAULT_TAGGER, EntityTagger
from ..searches.options import Options
from ..settings import Settings


@dataclass(frozen=True)
class NameSwaps:
    tagger: EntityTagger
    names: Mapping[tuple[int, str], str]
    """For a class and a kind of entity, the commonest name that only the other classes have."""

    @classmethod
    def from_settings(cls, model: Model, settings: Settings) -> "NameSwaps | None":
        if settings.entities is None:
            return None
        texts, labels = as_texts(settings.entities[0]), as_rows(settings.entities[1])
        resources.require_language(settings, EntityTagger.languages, "swapping names")
        if len(texts) != len(labels):
            raise InputError("swapping names takes a label for each text")
        index = LabelMap(model.classes).index
        sides = [
            (side, index(label)) for text, label in zip(texts, labels, strict=True) for side in fields(text)
        ]
        tagger = resources.load(EntityTagger, DEFAULT_TAGGER, settings)
        mentions = (
            (label, entity.kind, side[entity.start : entity.end])
            for (side, label), found in zip(sides, tagger.entities([side for side, _ in sides]), strict=True)
            for entity in found
            if label is not None
        )
        return cls(tagger, foreign_names(mentions, len(model.classes)))

    def added_to(self, example: Example, options: Options) -> Steps[Options]:
        """A name takes the place of the units that it overlaps."""
        sides = fields(example.text)
        swaps: Options = {}
        for field, found in enumerate((yield from ask(self.tagger.entities, sides))):
            for start, end, kind in found:
                name = self.names.get((example.goal.label, kind))
                if name and example.allows(edit := Edit(start, end, name, field)):
                    swaps[Word(start, end, sides[field][start:end], field)] = [edit]
        names = [edits[0] for edits in swaps.values()]
        kept = {w: edits for w, edits in options.items() if not any(overlap(Edit(*w), n) for n in names)}
        return kept | swaps


def foreign_names(mentions: Iterable[tuple[int, str, str]], class_count: int) -> dict[tuple[int, str], str]:
    counts: Counter[tuple[str, str]] = Counter()
    classes = defaultdict(set)
    for label, kind, name in mentions:
        counts[kind, name] += 1
        classes[kind, name].add(label)
    names: dict[tuple[int, str], str] = {}
    for kind, name in sorted(counts, key=lambda key: (-counts[key], key)):
        for label in set(range(class_count)) - classes[kind, name]:
            names.setdefault((label, kind), name)
    return names
