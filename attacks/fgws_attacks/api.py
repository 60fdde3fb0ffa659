"""The way in from Python."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import fields, replace
from typing import Any

from fgws_detect.errors import InputError
from fgws_detect.models import Model, as_model
from fgws_detect.models.transformers.causal_lm import DEFAULT_LANGUAGE_MODEL
from fgws_detect.text import as_rows

from . import resources
from .constraints.fit import fitting
from .engine import AttackResult
from .engine.campaign import Campaign, Row
from .recipes import Recipe, get_recipe
from .settings import Settings


def attack(
    model: Any,
    texts: Any,
    labels: Any = None,
    recipe: str | Recipe = "pwws",
    seed: int = 0,
    *,
    target: Any = None,
    remove: Any = None,
    min_confidence: float | None = None,
    budget: int = Settings.budget,
    max_edits: float | None = None,
    language: str = Settings.language,
    protect: Sequence[str] = (),
    synonyms: Any = None,
    substitutes: str = Settings.substitutes,
    task: str = Settings.task,
    hownet: str | None = None,
    neighbors: str | None = None,
    encoder: str | None = None,
    min_similarity: float | None = None,
    masked_lm: str | None = None,
    causal_lm: str | None = None,
    translators: Sequence[str] = (),
    entities: tuple[Any, Any] | None = None,
    harmless_texts: Sequence[str] = (),
    eps: float = Settings.eps,
    detector: Any = None,
    memory: Any = None,
    device: str = "auto",
    precision: str = "auto",
    parallel: int | None = None,
) -> list[AttackResult]:
    """Try to make your own model mislabel each text.

    Parameters
    ----------
    model : object
        The classifier, in any form that `fgws_detect.as_model` takes.
    texts : list, array, Series or frame
        Texts or sentence pairs. For a model over a frame, the other columns go along unchanged.
    labels : list, array or Series, optional
        The true labels; for a multi-label model, a list or a row of 0 and 1 for each text.
        Without them, the model's own prediction is the one attacked.
    recipe : str or Recipe, default="pwws"
        The attack. `fgws attack --list` shows them all.
    seed : int, default=0
        A row's random choices depend on the seed and the row's number alone.
    target : label, optional
        The label to reach or, for a multi-label model, to add. By default any change will do.
    remove : label, optional
        The label to take away. Rows that do not have it are skipped.
    min_confidence : float, optional
        Go on past the boundary until the wrong label has this probability.
    budget : int, default=2000
        The most texts that the model scores for one row.
    max_edits : float, optional
        The share of a text's words that may change, two words at least. By default, the recipe's own cap.
    language : str, default="en"
        The code of the texts' language.
    protect : sequence of str, optional
        Regular expressions whose matches are never edited.
    synonyms : path or thesaurus, optional
        In the place of the language's own: the path of a LibreOffice thesaurus, `nltk.corpus.wordnet`, or any
        object with `synonyms(lemma, pos)`.
    substitutes : {"wide", "close", "fitting", "unfiltered"}, default="wide"
        "wide" fools the model more often, and "close" keeps the meaning more often. "fitting" keeps those of
        the close ones that a language model finds to fit their sentence. "unfiltered" takes synonyms as TextAttack
        does, for comparisons.
    task : {"auto", "sentiment", "filter", "topic", "other"}, default="auto"
        What the model is for, which decides what a substitute must keep. "auto" asks it about some short texts.
    hownet : str, optional
        The folder of OpenHowNet's data. By default, where `OpenHowNet.download()` puts it.
    neighbors : str, optional
        A file of word vectors or neighbour lists, or an encoder. By default, `encoder`. In a language that has
        no thesaurus, they also serve as synonyms.
    encoder : str, optional
        The Hugging Face encoder that judges similarity. By default, the language's.
    min_similarity : float, optional
        The least cosine between the original and a variant, in the recipes that bound it.
    masked_lm : str, optional
        The masked language model of `bert-attack` and `clare`.
    causal_lm : str, optional
        The language model of `genetic` and of "fitting" substitutes.
    translators : sequence of str, optional
        For `sea`: "OUT,BACK", the models into and out of a pivot language, for each pivot.
    entities : (texts, labels), optional
        Labelled texts from which `pwws`, `spo` and `spof` draw names to swap.
    harmless_texts : sequence of str, optional
        Other people's messages, for padding and as cover. By default, a few model-written ones in English,
        and runs of common words in any other language.
    eps : float, default=0.1
        For `pgd-nearest` and `fgsm-nearest`: how far each coordinate of an embedding may move.
    detector : detector or path, optional
        For `adaptive` and `retry`: the fitted detector to evade, or its folder.
    memory : Memory or path, optional
        For those two: the guard has this memory, and every query passes through it. Each row is attacked on a copy
        of its own, so the memory is never changed. A path at which there is nothing stands for an empty one.
    device : str, default="auto"
        Where transformers run: "auto", "cpu", "cuda" or "cuda:N".
    precision : {"auto", "float32", "bfloat16", "float16"}, default="auto"
        That of the search. A success is always confirmed at full precision.
    parallel : int, optional
        How many rows are under attack at once. By default, enough to fill the device's batches.

    Returns
    -------
    list of AttackResult
        One for each row, in order. A row that cannot be attacked is "skipped", with a reason.

    Examples
    --------
    >>> from fgws_attacks import attack
    >>> def model(texts):
    ...     return [0.9 if "film" in text else 0.1 for text in texts]
    >>> [result] = attack(model, ["A film to see"])
    >>> result.outcome, result.text
    ('success', 'A movie to see')
    """
    given = locals()
    settings = Settings(**{field.name: given[field.name] for field in fields(Settings)})
    victim = as_model(model, device=device, precision=precision)
    rows = as_rows(texts, victim.text_column)
    labels = [None] * len(rows) if labels is None else as_rows(labels)
    if len(labels) != len(rows):
        raise InputError(f"there are {len(rows)} texts but {len(labels)} labels")
    return list(attack_rows(victim, zip(range(len(rows)), rows, labels, strict=True), recipe, settings))


def attack_rows(
    model: Model, rows: Iterable[Row], recipe: str | Recipe, settings: Settings, *, check_labels: bool = True
) -> Iterator[AttackResult]:
    """The streaming form of `attack`. A row's randomness depends on the seed and its number alone."""
    chosen = get_recipe(recipe) if isinstance(recipe, str) else recipe
    if settings.substitutes == "fitting" and chosen.family == "words":
        # Half precision moves a passage's log-probability by as much as a substitute may lose.
        exact = replace(settings, precision="float32")
        build, judge = chosen.build, resources.causal_lm(exact, DEFAULT_LANGUAGE_MODEL)
        chosen = replace(chosen, build=lambda victim, own: fitting(build(victim, own), judge))
    return Campaign(model, chosen, settings, rows).results(check_labels=check_labels)
