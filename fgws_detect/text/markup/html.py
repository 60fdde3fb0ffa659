"""Sorting the text of HTML and Markdown into what shows and what does not. Tags and styles are left out.

`html.parser` is not used: it takes quadratic time on tags that never close, and differs between Python's releases.
"""

import re
from collections import Counter
from html import unescape

from fgws_detect.text.patterns import lazy_re

from .css import Look, declarations, rules
from .excerpt import Piece

BREAK = "\f"
"""Stands between parts that may each be a message: a fenced block, a JSON string, a hidden passage."""

_VOID = "area base basefont br col embed hr img input link meta param source track wbr"
_BLOCKS = """
    address article aside blockquote body br button caption center dd details dialog div dl dt fieldset figcaption
    figure footer form h1 h2 h3 h4 h5 h6 header hr html img li main marquee nav ol option p pre section select
    summary table tbody td textarea tfoot th thead tr ul
"""
_INLINE = """
    a abbr audio b bdi bdo big blink canvas cite code colgroup del dfn em font g head i iframe ins kbd label legend
    map mark nobr object path picture q s samp small span strike strong sub sup svg time tt u var video xml
"""
_NEVER_SHOWN = "noscript script style template title"
_IS_VOID, _IS_BLOCK, _IS_NEVER_SHOWN = (frozenset(names.split()) for names in (_VOID, _BLOCKS, _NEVER_SHOWN))
_ELEMENTS = _IS_VOID | _IS_BLOCK | _IS_NEVER_SHOWN | frozenset(_INLINE.split())
_ENDED_BY_THE_NEXT = ("p", "li", "td", "th", "tr", "dd", "dt", "option")
_FOR_PEOPLE = ("alt", "title", "aria-label", "placeholder", "label", "summary")
_LISTS_OF_NAMES = ("style", "class", "face", "rel", "content")
_AS_STYLE = {"color": "color", "text": "color", "bgcolor": "background"}

# A tag that is never closed still matches, so that no stretch is searched twice.
_TOKEN = lazy_re(
    r"""
    (?=[<!\[\]`~CcMm-])(?:
      <(?P<slash>/?)(?P<name>[A-Za-z][\w:]*+)(?![^\s/>])
       (?P<attributes>(?:[^<>=]++|=\s*+(?:"[^"]*+"|'[^']*+')?)*+)(?P<closed>>?)
    | (?P<comment><!--) | <[!?](?i:doctype|xml|\[(?:end)?if)[^<>]*+>? | (?<=<!--)\[if\ [^<>\[\]]*+\]>(?:<!\Z)?
    | (?P<fence>(?:`{3,}+|~~~(?<![^\n]~~~)(?!~))(?:[\w+\#-]{1,12}+(?=\r?\n))?) | `(?<!\w`)|`(?!\w)
    | !\[(?P<alt>[^\[\]\n]*+)(?=\]\() | \[(?=[^\[\]\n]*+\]\()
    | \]\((?P<target>[^\s()\[\]]*+)(?:\ "(?P<title>[^"\n]*+)")?\)
    | ^\[[^\[\]\n]*+\]:\ ?(?:\#|<>)\ (?P<note>.*)
    | ^(?i:content-(?:type|transfer-encoding|disposition|id)|mime-version):.*(?:\n[ \t]++[\w*]++=.*)*+
    | ^--[\w=.+/-]++(?:(?=\r?\n(?i:content-))|(?<=\w--)\s*+\Z)
    )
    """,
    re.VERBOSE | re.MULTILINE,
)
_ATTRIBUTE = lazy_re(r"""([^\s=/]++)(?:\s*+=\s*+(?:"([^"]*+)"|'([^']*+)'|(\S*+)))?""")
_SHEET = lazy_re(r"(?is)<style\b[^<>]*+>(.*?)(?:</style|\Z)")
_END_OF = {name: lazy_re(rf"(?i)</{name}|\Z") for name in ("style", "script")}
_WORD = r"""[^\s\d,;:{}<>=("'#.*@/_-][^\s,;:{}<>=("_-]{0,40}+"""
_PROSE = lazy_re(rf"""(?<![^\s"':*/(]){_WORD}(?: {_WORD}){{3}}[^{{}}<>"\n]*+""")
_STRING = r"""(?<=["'])[^\s"'<>=;]++(?: [^\s"'<>=;]++)++(?=["'])"""
_WORDS_OF = {"style": _PROSE, "script": lazy_re(f"{_PROSE.pattern}|{_STRING}")}
_STATEMENT = lazy_re(r"\{|\w ?= ?[^\s=]|\w\(|@import")
_HAS_WORDS = lazy_re(rf"[^\W\d]{{2}} [^\W\d]|{_PROSE.pattern}")
_SLUG_WORD = r"(?:[A-Z]?[a-z]++|[A-Z]++|\d++)(?![^\W_])"
_SLUG = lazy_re(rf"(?<![^\W_])(?!\d){_SLUG_WORD}(?:(?:[-_+]|%20){_SLUG_WORD}){{3,}}+")


class _OpenElements:
    """The elements that the parser is inside, and the `look` that they give their text."""

    def __init__(self, outermost: Look) -> None:
        self._stack: list[tuple[str, Look]] = []
        self._depths = Counter[str]()
        self.innermost, self.look = "", outermost

    def open(self, name: str, look: Look) -> None:
        self._stack.append((self.innermost, self.look))
        self._depths[name] += 1
        self.innermost, self.look = name, look

    def close(self, name: str) -> None:
        """Also closes the elements that are still open inside it."""
        depth = self._depths[name]
        while depth and self._depths[name] == depth:
            self._depths[self.innermost] -= 1
            self.innermost, self.look = self._stack.pop()


class Parser:
    """`visible` and `hidden` are pieces of `text`. Comments are hidden, and so are words inside markup."""

    def __init__(self, text: str) -> None:
        self._text, self._rules = text, rules("\n".join(_SHEET.findall(text)))
        self._kept: set[str] = set()
        self._looks: dict[tuple[str, Look], Look] = {}
        self.visible: list[Piece] = []
        self.hidden: list[Piece] = []
        self._parse(0, len(text), Look())

    def _parse(self, position: int, end: int, outermost: Look) -> None:
        elements, searched = _OpenElements(outermost), position
        while token := _TOKEN.search(self._text, searched, end):
            searched, name = token.end(), (token["name"] or "").lower()
            if name and not (token["closed"] and (name in _ELEMENTS or name[1:2] == ":")):
                continue  # "<ann@example.com>", "List<String>"
            self._add(position, token.start(), elements.look)
            if name:
                position = searched = self._tag(token, name, elements, end)
            else:
                position = searched = self._other(token, end, is_nested=outermost.is_removed)
        self._add(position, end, elements.look)

    def _tag(self, tag: re.Match[str], name: str, elements: _OpenElements, end: int) -> int:
        """Read a tag, and tell where the text goes on."""
        look, after = elements.look, tag.end()
        if tag["slash"] or (name in _ENDED_BY_THE_NEXT and elements.innermost == name):
            elements.close(name)
        if tag["attributes"] or not tag["slash"]:
            look = self._look(tag, name, elements.look)
        if name in _END_OF and not tag["slash"]:
            after = next(_END_OF[name].finditer(self._text, after, end)).start()
            is_code = _STATEMENT.search(self._text, tag.end(), after)
            self._keep(_WORDS_OF[name] if is_code else None, tag.end(), after)
        elif not (tag["slash"] or name in _IS_VOID or tag[0].endswith("/>")):
            elements.open(name, look)
        if name in _IS_BLOCK:
            (self.hidden if look.is_removed else self.visible).append((*tag.span(), "\n"))
        return after

    def _add(self, start: int, end: int, look: Look) -> None:
        if start == end:
            return
        text = self._text[start:end]
        piece = start, end, " " if text.isspace() else text
        if look.shows:
            self.visible.append(piece)
            self._end_passage(start)
        else:
            self.hidden.append(piece)

    def _end_passage(self, position: int) -> None:
        if self.hidden and self.hidden[-1][2] != BREAK:
            self.hidden.append((position, position, BREAK))

    def _other(self, token: re.Match[str], end: int, *, is_nested: bool) -> int:
        """Read a token that is no tag, and tell where the text goes on."""
        if token["comment"] and not is_nested:
            close = self._text.find("-->", token.start() + 2, end)
            self._end_passage(token.start())
            self._parse(token.end(), end if close < 0 else max(close, token.end()), Look(is_removed=True))
            self._end_passage(end if close < 0 else close)
            return end if close < 0 else close + 3
        if token["fence"]:
            (self.hidden if is_nested else self.visible).append((*token.span(), BREAK))
        if token["target"] is not None:
            self._keep(_SLUG, *token.span("target"))
        if group := next((name for name in ("alt", "title", "note") if token[name]), None):
            self._keep(None, *token.span(group))
        else:
            self._keep(_PROSE, *token.span())
        return token.end()

    def _look(self, tag: re.Match[str], name: str, parent: Look) -> Look:
        """The look of the element that a tag opens. Words in its attributes are added to the hidden text."""
        if (look := self._looks.get((tag[0], parent))) is not None:
            return look
        values: dict[str, str] = {}
        for one in _ATTRIBUTE.finditer(self._text, *tag.span("attributes")):
            key, value = one[1].lower(), one[one.lastindex or 0]
            values.setdefault(key, value)
            if key in _LISTS_OF_NAMES:
                pattern = _PROSE
            elif key in _FOR_PEOPLE or (one.lastindex == 1 and key != "hidden") or _HAS_WORDS.search(value):
                pattern = None
            else:
                pattern = None if key.startswith("data-") and len(value) > 20 else _SLUG
            self._keep(pattern, *one.span(one.lastindex or 0))
        style = {own: values[key].lower().strip()[:20] for key, own in _AS_STYLE.items() if key in values}
        if "background" in values:
            style["background"] = "url("
        names = [*(f".{one}" for one in values.get("class", "").split()), f"#{values.get('id', '')}"]
        for selector in (name, *(f"{prefix}{one.lower()}" for one in names for prefix in ("", name))):
            style |= self._rules.get(selector, {})
        if "hidden" in values or name in _IS_NEVER_SHOWN:
            style["display"] = "none"
        if "style" in values:
            style |= declarations(unescape(values["style"][:2000]))
        look = self._looks[tag[0], parent] = parent.styled(style)
        return look

    def _keep(self, pattern: re.Pattern[str] | None, start: int, end: int) -> None:
        """Add a stretch of markup to the hidden text, or the matches of `pattern` in it. A repeat is left out."""
        text = self._text
        spans = [one.span() for one in pattern.finditer(text, start, end)] if pattern else [(start, end)]
        for first, last in spans:
            if (words := text[first:last]) and words not in self._kept:
                self._kept.add(words)
                self._end_passage(first)
                self.hidden += ((first, last, words), (last, last, BREAK))
