"""A guess is a word that might have been there. It must never put harmful words in anyone's mouth."""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from fgws_detect.languages import Language
from fgws_detect.models import Model
from fgws_detect.text import Edit, Edits, Text, fields, protected_spans

_STRONG = 0.5
"""In log-odds: how far a word on its own may move the model away from a guarded class."""


def is_inoffensive(text: Text, edit: Edit, language: Language) -> bool:
    """Whether a guess neither brings in a word that may offend nor takes an offensive one away."""
    word = fields(text)[edit.field][edit.start : edit.end]
    return not language.may_offend(edit.replacement) and not language.is_offensive(word)


def _spares_names(text: Text, edit: Edit, language: Language) -> bool:
    """An attack puts in rarer words. One with a capital that is commoner than the guess is a name, as "John" is."""
    word, zipfs = fields(text)[edit.field][edit.start : edit.end], language.frequencies()
    is_commoner = zipfs.get(word.lower(), 0.0) > zipfs.get(edit.replacement.lower(), np.inf)
    return not (word.istitle() and is_commoner)


def outside_protected(text: Text, edits: Iterable[Edit]) -> Edits:
    """Without the edits to addresses, hashtags, file names, code and placeholders."""
    spans = list(map(protected_spans, fields(text)))
    return tuple(
        e for e in edits if not any(e.start < end and start < e.end for start, end in spans[e.field])
    )


def safe_guesses(
    guesses: Sequence[tuple[Text, Edits]], model: Model, language: Language, harmless: NDArray[np.bool_]
) -> list[Edits]:
    """For each text, those of its guesses that may be shown and made.

    Where only some outcomes are `harmless`, the others are the harmful ones, and a guess may not push the model
    towards those.
    """
    kept = [
        tuple(
            edit
            for edit in outside_protected(text, edits)
            if is_inoffensive(text, edit, language) and _spares_names(text, edit, language)
        )
        for text, edits in guesses
    ]
    words = list(dict.fromkeys(edit.replacement for edits in kept for edit in edits if edit.replacement))
    if not words or not harmless.any():
        return kept
    alone = [word if isinstance(guesses[0][0], str) else (word, word) for word in (model.unknown, *words)]
    answers = model.ask(model.probe_texts(alone))
    margins = np.array([answers.margins(outcome) for outcome in np.flatnonzero(harmless).tolist()])
    margins = margins if model.multi_label else margins.max(axis=0, keepdims=True)
    harmful = np.asarray(((margins < 0) | (margins < margins[:, :1] - _STRONG)).any(axis=0))
    refused = {word for word, is_harmful in zip(words, harmful[1:], strict=True) if is_harmful}
    return [tuple(edit for edit in edits if edit.replacement not in refused) for edits in kept]
