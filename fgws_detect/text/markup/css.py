"""Whether a browser would show an element's text. Hidden text is checked too, so a mistake here loses no words."""

from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

from fgws_detect.text.patterns import lazy_re

Colour = tuple[float, ...] | str
"""Red, green and blue, or a name."""

_SIZES = ("width", "height", "max-width", "max-height")
_OFFSETS = ("left", "top", "right", "text-indent", "margin-left", "margin-top")
_PROPERTIES = {
    *("display", "visibility", "opacity", "overflow", "clip", "clip-path", "transform"),
    *("font-size", "color", "background", *_SIZES, *_OFFSETS),
}
_SAME_AS = {"background-color": "background", "background-image": "background", "font": "font-size"}
_NAMED = {"white": "#fff", "snow": "#fffafa", "ivory": "#fffff0", "whitesmoke": "#f5f5f5", "black": "#000"}
_PIXELS = {"pt": 4 / 3, "em": 16.0, "rem": 16.0, "%": 0.16, "vw": 10.0, "vh": 10.0, "cm": 38.0, "in": 96.0}
_TINY, _FAR, _FAINT, _ALIKE = 2.0, -500.0, 0.1, 20  # pixels, pixels, opacity, steps of 255
_LONGEST_VALUE = 100

_COMMENT = lazy_re(r"(?s)/\*.*?(?:\*/|\Z)|<!--|!\s*+important")
_BLOCK = lazy_re(r"([^{}]*+)([{}]|\Z)")
_SELECTOR = lazy_re(r"(?:.*[\s>](?=[\w-]*+[.#]))?([\w-]*+(?:[.#][\w-]++)?)")
_NUMBER = lazy_re(r"(-?(?:\d++\.?\d*+|\.\d++))([a-z%]*+)")
_HEX = lazy_re(r"#?([0-9a-f]{6}|[0-9a-f]{3})\b")
_CUT_AWAY = lazy_re(r"rect\([01px, ]++\)|inset\((?:50|100)%|scale[xy]?\(0\)")


class Look(NamedTuple):
    """What an element passes on to those inside it. A colour of None is unknown."""

    is_removed: bool = False
    is_invisible: bool = False
    size: float = 16.0
    colour: Colour | None = None
    background: Colour | None = (255, 255, 255)

    @property
    def shows(self) -> bool:
        colour, background = self.colour, self.background
        if isinstance(colour, tuple) and isinstance(background, tuple):
            blends_in = all(abs(a - b) <= _ALIKE for a, b in zip(colour, background, strict=True))
        else:
            blends_in = colour == "transparent" or (colour is not None and colour == background)
        return not (self.is_removed or self.is_invisible or self.size <= _TINY or blends_in)

    def styled(self, style: Mapping[str, str]) -> "Look":
        """The look of a child element that has these declarations."""
        if not style:
            return self
        behind = style.get("background", "none")
        background = None if "url(" in behind or "gradient" in behind else _colour(behind, self.background)
        is_relative = style.get("font-size", "").endswith(("em", "%")) and "rem" not in style["font-size"]
        size = _pixels(style.get("font-size"), 16.0 if "font-size" in style else self.size)
        return Look(
            self.is_removed or _is_removed(style),
            style["visibility"] != "visible" if "visibility" in style else self.is_invisible,
            size * self.size / 16 if is_relative else size,
            _colour(style.get("color", ""), self.colour),
            self.background if background == "transparent" else background,
        )


def declarations(css: str) -> dict[str, str]:
    """The declarations of an inline style or a rule that affect visibility."""
    pairs = (one.partition(":") for one in _COMMENT.sub("", css.lower()).split(";"))
    named = ((_SAME_AS.get(name.strip(), name.strip()), value) for name, _, value in pairs)
    return {name: value.strip()[:_LONGEST_VALUE] for name, value in named if name in _PROPERTIES}


def rules(sheet: str) -> dict[str, dict[str, str]]:
    """Declarations by selector: "p", ".a", "p.a" or "#a". Ancestors are ignored, and media queries left out."""
    found: dict[str, dict[str, str]] = defaultdict(dict)
    opened = [("", False)]  # each open block's selectors, and whether it is in a media query
    for text, brace in _BLOCK.findall(_COMMENT.sub("", sheet.lower())):
        if brace == "{":
            prelude = text.rpartition(";")[2]
            is_media_query = "@" in prelude and ("(" in prelude or "print" in prelude)
            opened.append((prelude, is_media_query or opened[-1][1]))
        elif len(opened) > 1:
            prelude, is_conditional = opened.pop()
            if is_conditional or not (own := declarations(text)):
                continue
            for selector in prelude.split(","):
                if simple := _SELECTOR.fullmatch(selector.strip()[-_LONGEST_VALUE:]):
                    found[simple[1]] |= own
    return dict(found)


def _is_removed(style: Mapping[str, str]) -> bool:
    clips = style.get("overflow") == "hidden"
    return (
        style.get("display") == "none"
        or _pixels(style.get("opacity"), 1.0) <= _FAINT
        or (clips and any(_pixels(style.get(one), 16.0) <= _TINY for one in _SIZES))
        or any(_pixels(style[one], 0.0) <= _FAR for one in _OFFSETS if one in style)
        or any(_CUT_AWAY.match(style[one]) for one in ("clip", "clip-path", "transform") if one in style)
    )


def _pixels(value: str | None, otherwise: float) -> float:
    number = _NUMBER.match(value) if value else None
    return float(number[1]) * _PIXELS.get(number[2], 1.0) if number else otherwise


def _colour(value: str, inherited: Colour | None) -> Colour | None:
    if value in ("", "none", "inherit", "currentcolor"):
        return inherited
    if value.startswith("rgb") and len(numbers := [float(one) for one, _ in _NUMBER.findall(value)]) >= 3:
        return "transparent" if min(numbers[3:], default=1) <= _FAINT else tuple(numbers[:3])
    if digits := _HEX.match(_NAMED.get(value, value)):
        six = digits[1] if len(digits[1]) == 6 else "".join(2 * digit for digit in digits[1])
        return tuple(bytes.fromhex(six))
    return value
