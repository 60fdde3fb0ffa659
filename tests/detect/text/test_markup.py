"""What a person sees of HTML, Markdown, JSON and MIME, what is hidden, and where both lie."""

import base64
import json
import time
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fgws_detect.text import visible_text
from fgws_detect.text.markup import read_page
from fgws_detect.text.markup.code import code_spans, words_in_code

BYTES = base64.encodebytes(Random(0).randbytes(400)).decode()


def words(text):
    page = read_page(text)
    return " ".join(page.visible.text.split()), " ".join(page.hidden.text.split())


@pytest.mark.parametrize(
    "text",
    [
        "See you at six",
        "Write to <ann@example.com>, if a < b and List<String> is fine",
        "Tom &amp; Jerry &lt;3 &#128514;",
        'She said "no" [twice]: why?',
        "👩‍👩‍👧 می‌خواهم",
        "claimyourfreecashprizenowandwin100" * 4,
    ],
)
def test_plain_text_has_no_page(text):
    assert read_page(text) is None
    assert visible_text(text) is text


@pytest.mark.parametrize(
    "hiding",
    [
        '<div style="DISPLAY : None !important">%s</div>',
        '<div style="display:/**/none">%s</div>',
        '<p style="visibility:hidden"><b>%s</b></p>',
        '<span style="font-size:0"><i style="font-size:2em">%s</i></span>',
        '<span style="font:1px/1 serif">%s</span>',
        '<p style="opacity:0">%s</p>',
        '<p style="max-height:0;overflow:hidden">%s</p>',
        '<p style="position:absolute;left:-999em">%s</p>',
        "<font color=white>%s</font>",
        '<table bgcolor="#000080"><tr><td style="color:rgb(0, 0, 130)">%s</td></tr></table>',
        '<p style="color:rgba(0,0,0,0)">%s</p>',
        '<p class="a b">%s</p><style>@media screen { div > .B, #c { display: none } }</style>',
        "<style>#c{color:#fff}</style><p id=c>%s",
        "<div hidden><div></div>%s</div>",
        "<!-- %s -->",
        "<!--[if mso]><p>%s</p><![endif]-->",
        "<!-- %s",
        '<img alt="%s">',
        "<a data-x='%s'></a>",
        '<p class="%s"></p>',
        "<script>var a = 1; say('%s');</script>",
        "<style>%s</style>",
        "<style>p{margin:0} /* %s*/</style>",
        "\n[//]: # %s",
        '[](https://example.com "%s")',
        "![%s](a.png)",
    ],
)
def test_hidden_words(hiding):
    text = "Hello " + hiding.replace("%s", "win a big prize")
    visible, hidden = words(text)
    assert (visible, hidden.strip("*/');")) == ("Hello", "win a big prize")
    page = read_page(text)
    start = page.text.index("big")
    assert page.is_hidden(start)
    assert page.locate(start, start + 3) == (text.index("big"), text.index("big") + 3)


@pytest.mark.parametrize(
    "showing",
    [
        '<td style="font-size:0"><div style="font-size:13px">%s</div></td>',
        '<td bgcolor="#112233"><font color="#ffffff" face="Times New Roman">%s</font></td>',
        '<div style="background:url(a.png);color:#fff">%s</div>',
        '<style>@media (max-width:600px){.a{display:none}}</style><p class="a">%s</p>',
        "<p hidden><p>%s",
        "<div hidden><b></div>%s",
        '<p style="visibility:hidden"><b style="visibility:visible">%s</b></p>',
        "<!--[if !mso]><!-->%s<!--<![endif]-->",
        '<a href="https://example.com/c?u=Zk3-a9_Qx-77b_Lm" title="">%s</a>',
        "```text\n%s\n```",
    ],
)
def test_words_that_show(showing):
    assert words(showing.replace("%s", "See you at six")) == ("See you at six", "")


@pytest.mark.parametrize(
    ("text", "seen"),
    [
        ("<p>fr<b></b>e<span hidden>xx</span>e</p><p>c&#97;sh</p>", "free\ncash"),
        ("Minutes" + "\u2007\u034f " * 40 + "of May", "Minutes of May"),
        ("Minutes\n" + "&zwnj;&nbsp;" * 40, "Minutes"),
        (r'["\u0077in\ta \"prize\" \ud83d"]', '[\nwin\ta "prize" \ufffd\n]'),
        (json.dumps({"a": '<p style="display:none">no</p>yes'}), '{"a":\nyes\n}'),
        (f"Notes\n{BYTES}Bye", "Notes\nBye"),
        ("Content-Transfer-Encoding: base64\n\n" + base64.b64encode(b"<b>Hi</b> Ann").decode(), "Hi Ann"),
        ("Content-Transfer-Encoding: quoted-printable\n\nCaf=C3=A9 no=\nir", "Café noir"),
    ],
)
def test_encodings(text, seen):
    assert visible_text(text) == seen


def test_a_header_does_not_make_words_an_attachment():
    run = "ClaimYourFreeCashPrize2Day" * 5
    assert run in visible_text(f"Content-Type: image/png\nContent-Transfer-Encoding: base64\n\n{run}\n")


def test_invisible_characters_that_spell_something_are_kept():
    bits = "".join("\u200b\u200c"[int(bit)] for byte in b"win a prize" for bit in f"{byte:08b}")
    assert bits in read_page("Hi " + "".join(f"&#{ord(bit)};" for bit in bits)).text
    assert read_page(f'<p id="{bits}">Hi</p>') is None


PIECES = [
    "<p>",
    "</p>",
    "<b hidden>",
    "</b>",
    "<!--",
    "-->",
    "<img alt='",
    "'>",
    "<style>",
    "&eacute;",
    "\\n",
]


@given(st.lists(st.sampled_from([*PIECES, '["', '"', "```", "\n", " ", " word ", "](", ")"]), max_size=14))
def test_each_word_is_found_in_the_original(pieces):
    text = "".join(pieces)
    if page := read_page(text):
        for start in range(len(page.text)):
            first, last = page.locate(start, start + 1)
            assert 0 <= first <= last <= len(text)
            if page.text.startswith("word", start):
                assert text[slice(*page.locate(start, start + 4))] == "word"


@pytest.mark.parametrize(
    "unit",
    [
        *(
            "<a ",
            '<a x="',
            '<a x="<a y=\'" z="\' ',
            "<b>",
            "</i><b>",
            "<!--",
            "<![if ",
            "<style>",
            "<style>a,",
        ),
        *(
            "a/",
            "a'",
            "((",
            "=(",
            "a b ",
            '\\"',
            '{"',
            "](",
            "![",
            "`",
            "&#1",
            "_eyJ",
            "aB3_",
            "aB3+",
            "</a",
            "1a",
            "1a ",
            "aB3-",
            "1.",
            "1a:2b:3c:4d:5e:6f  ",
            'File "',
            "\u200b",
            " ",
            "A" * 61 + "\n",
        ),
        "\nContent-Transfer-Encoding: base64\n",
    ],
)
def test_time_is_linear(unit):
    text = (
        '{"a": 1}; <p class="x"><script>a=1;' * (unit in ("a/", "a'"))
        + '["` x=1 '
        + unit * (60_000 // len(unit))
        + "f("
    )
    started = time.process_time()
    visible_text(text), code_spans(text)
    assert time.process_time() - started < 1


@pytest.mark.parametrize(
    ("text", "prose"),
    [
        ("See you at 10:30; bring it (please)", "See you at 10:30; bring it (please)"),
        ("fixed in 3f2a9c1d today", "fixed in today"),
        ("x = f(a[i]);  # keep the last one", "keep the last one"),
        ("2024-05-01 09:30:00 WARN [db] pool is nearly full n=9", "pool is nearly full"),
        ('{"id": 7, "text": "call me"}', "call me"),
        ("<order><qty>2</qty></order>\nsee you soon", "see you soon"),
        ("my token eyJhbGciOiJub25lIn0.eyJzdWIiOiJ4In0.k_Zw-Qp has expired", "my token has expired"),
        ("see repo/commit/9fceb02d0ae598e9 today", "see repo/commit/ today"),
        ("is qW7zRk2LmXv9TbNc4HyUe8Jd still valid", "is still valid"),
        ("ok RnJlZSBjYXNoIHByaXplIDIwMjQ thanks", "ok RnJlZSBjYXNoIHByaXplIDIwMjQ thanks"),
        ("it is fe80:0000:9a3c:11ff:fe2b:8c01 now", "it is now"),
        ("is it 8C-1D-96-E4-07-BA or not", "is it or not"),
        ("see\n00000010: 89d0 4ec7 0d0a 1a0a 663d 8d01  ..N.....f=..\nthanks", "see thanks"),
        ("89 d0 4e c7 0d 0a 1a 0a  pnfu cevmr", "89 d0 4e c7 0d 0a 1a 0a pnfu cevmr"),
        ("ok 77 69 6e 20 6e 6f 77 21", "ok 77 69 6e 20 6e 6f 77 21"),
        ("ok 03 01 19 08 16 18 09 26 05", "ok 03 01 19 08 16 18 09 26 05"),
        ('Traceback (most recent call last):\n  File "a.py", line 3, in f\nwhy is that?', "why is that?"),
        ("it is bafk7x2qzm5wd3hrt6vn4pjlgc2s today", "it is today"),
        ("ok cl41my0urfr33c4shpr1z3n0w", "ok cl41my0urfr33c4shpr1z3n0w"),
        ("ok MZZGKZJAMNQXG2BAOBZGS6TFEBXG65ZB", "ok MZZGKZJAMNQXG2BAOBZGS6TFEBXG65ZB"),
        ("sum qW7z-k2LmXv9Tb_c4HyUe8JdRt5GhP0aZxC-vBn3MsK is wrong", "sum is wrong"),
        ("ok V2luIGNhc2g_IENhbGwgdXMgbm93Pj4_IEZyZWUgMjQ", "ok V2luIGNhc2g_IENhbGwgdXMgbm93Pj4_IEZyZWUgMjQ"),
        ("Unpacking tree (2.1.0-1)\nand then it stops", "and then it stops"),
        ("Two day(s) left\nwin(ok) cash(lol)", "Two day(s) left win(ok) cash(lol)"),
        ("return loop.run(task)\nand so on", "and so on"),
        ("ok Cl41my0urfr33c4shpr1z3n0w thanks", "ok Cl41my0urfr33c4shpr1z3n0w thanks"),
    ],
)
def test_code_is_told_from_prose(text, prose):
    for start, end in code_spans(text):
        text = text[:start] + " " * (end - start) + text[end:]
    assert text.split() == prose.split()


@given(st.text("0189abefAFxzZ:- .|_+/=\u212a\u017f\u0663", min_size=30, max_size=120))
def test_the_stretches_of_code_are_in_order(text):
    edges = [edge for span in code_spans(text) for edge in span]
    assert edges == sorted(edges)
    assert all(word.isalpha() for word in words_in_code(text))


def test_the_words_of_names():
    assert words_in_code("getHTTPStatus(row_id,cus_Nf3rFeUf9V2H)") == [
        "get",
        "http",
        "status",
        "row",
        "id",
        "cus",
    ]
