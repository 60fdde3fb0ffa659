"""The tables of homophones and similar glyphs, read backwards.

A cost says, in powers of ten, how rarely the original comes out that way.
"""

import math
from collections.abc import Iterator
from functools import cache

from fgws_detect.languages.chinese.characters import characters, sounding_like

SWAP_STEPS = ("homophones", "glyphs")

# Only characters this common are worth disguising.
_COMMON = 3500
_HOMOPHONE_COST = 2.9
_GLYPH_COST = 2.9
_DISTANT_GLYPH_COST = 4.8

HABITUAL = frozenset("地的 得的 在再 再在 因应 以已 那哪 做作 座坐 坐座 象像 到道 己已 已己 未末".split())  # noqa: SIM905
"""The slips of everyday typing, as the character written and the one meant."""
_HABITUAL_COST = 2.1

# Within each group the choice is a fact that only the writer knows. 的 for 地 or 得 is accepted usage.
_MATTERS_OF_FACT = ("他她它", "一二三四五六七八九十百千万两", "买卖", "东南西北")
_ACCEPTED = ("的地", "的得")


@cache
def _mistaken_for() -> dict[str, dict[str, float]]:
    """For a glyph, the common characters that it resembles, with their costs."""
    table: dict[str, dict[str, float]] = {}
    for char, entry in list(characters().items())[:_COMMON]:
        for glyphs, cost in ((entry.glyphs, _GLYPH_COST), (entry.distant_glyphs, _DISTANT_GLYPH_COST)):
            for glyph in glyphs:
                table.setdefault(glyph, {})[char] = cost
    return table


def _misheard(typed: str) -> Iterator[tuple[str, float]]:
    table = characters()
    for reading in table[typed].readings:
        for char in sounding_like(reading):
            if char != typed and table[char].rank < _COMMON:
                own = next(r for r in table[char].readings if r[:-1] == reading[:-1])
                # People and attacks both reach for the first ten or so that a keyboard offers.
                far_down = 3 * math.log10(max(sounding_like(own).index(typed) / 9, 1))
                yield char, _HOMOPHONE_COST + far_down + 0.7 * (own != table[char].readings[0])


@cache
def originals(typed: str, steps: frozenset[str]) -> dict[str, tuple[float, str]]:
    """The characters for which `typed` may have been put, each with its cost and step."""
    if typed not in characters():
        return {}
    found = [(cost, "homophones", char) for char, cost in _misheard(typed)]
    found += [(cost, "glyphs", char) for char, cost in _mistaken_for().get(typed, {}).items()]
    # The model has seen too little of a rare character to be sure that it is out of place.
    rare = min(max(0.7 * math.log10((characters()[typed].rank + 1) / 500), -0.1), 0.6)
    barred = "".join(group for group in _MATTERS_OF_FACT if typed in group)
    return {
        char: (_HABITUAL_COST if typed + char in HABITUAL else cost + rare, step)
        for cost, step, char in sorted(found, reverse=True)
        if step in steps and char not in barred and typed + char not in _ACCEPTED
    }
