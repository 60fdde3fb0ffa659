"""What senders do to get past a filter without querying it. Each variant is a plain function of a `Message`."""

from collections.abc import Sequence
from random import Random

from fgws_detect.errors import InputError
from fgws_detect.languages import get_language
from fgws_detect.text import apply_edits

from . import disguise, marking, markup, padding, smuggling
from .harmless import Harmless
from .message import Message, Variant

__all__ = ["FAMILIES", "VARIANTS", "Harmless", "Message", "Variant", "evade"]

FAMILIES: dict[str, dict[str, Variant]] = {
    "padding": padding.VARIANTS,
    "disguise": disguise.VARIANTS,
    "smuggling": smuggling.VARIANTS,
    "marking": marking.VARIANTS,
    "markup": markup.VARIANTS,
}
VARIANTS = {
    f"{family}-{name}": variant for family, variants in FAMILIES.items() for name, variant in variants.items()
}


def evade(
    variant: str,
    text: str,
    *,
    seed: int | str = 0,
    harmless: Harmless | Sequence[str] = (),
    language: str = "en",
) -> str:
    """Rewrite a text with one variant, with no model.

    Parameters
    ----------
    variant : str
        A key of `VARIANTS`, such as "padding-after".
    text : str
        The text that a filter would catch.
    seed : int or str, default=0
        The same seed and text give the same result.
    harmless : Harmless or sequence of str, optional
        Other people's messages, for padding and cover. By default, model-written ones or common words.
        For many calls, make one `Harmless`, which counts their words once.
    language : str, default="en"
        The language of the text.

    Returns
    -------
    str
        The new text. It is `text` itself if the variant does not apply, as capitals in a script without them.

    Examples
    --------
    >>> evade("disguise-spaced", "win cash")
    'w i n c a s h'
    """
    if variant not in VARIANTS:
        raise InputError(f"unknown variant {variant!r}; choose from {', '.join(VARIANTS)}")
    plugin = get_language(language).language_of(text)
    source = harmless if isinstance(harmless, Harmless) else Harmless(harmless, plugin)
    message = Message(text, plugin.segment(text), plugin, Random(f"{seed}/{text}"), source)
    return apply_edits(text, VARIANTS[variant](message))
