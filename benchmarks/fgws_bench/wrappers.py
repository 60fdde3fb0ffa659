"""Model-written ways to send a text with markup or code around it. Honest ones, and ones that hide something."""

import base64
import html
import json
import quopri
import uuid
from collections.abc import Callable
from random import Random

Wrapper = Callable[[str, Random], str]
Hiding = Callable[[str, str], str]


def _paragraphs(text: str, opening: str = "<p>") -> str:
    parts = (html.escape(part).replace("\n", "<br>\n") for part in text.split("\n\n"))
    return "\n".join(f"{opening}{part}</p>" for part in parts)


def _hex(random: Random, size: int) -> str:
    return random.randbytes(size).hex()


def _link(random: Random) -> str:
    token = base64.urlsafe_b64encode(random.randbytes(45)).decode()
    return f"https://links.example.com/ls/click?upn={token}&amp;utm_source=mail&amp;utm_medium=email"


def _attachment(random: Random) -> str:
    return base64.encodebytes(b"%PDF-1.4\n" + random.randbytes(random.randint(300, 3000))).decode()


def _simple(text: str, random: Random) -> str:
    return f'<html><head><meta charset="utf-8"></head><body><div dir="ltr">{_paragraphs(text)}</div></body></html>'


def _tables(text: str, random: Random) -> str:
    cell = "<p style=\"margin:0 0 12px;font:15px/22px 'Helvetica Neue',Arial,sans-serif;color:#333333\">"
    return f"""<!DOCTYPE html><html lang="en"><head><meta name="viewport" content="width=device-width, initial-scale=1">
<style>body{{margin:0;background:#f4f4f4}} .card{{border-radius:6px}} a:hover{{color:#0645ad}}
@media (max-width:600px){{.card{{width:100%!important}} .wide{{display:none}}}}</style></head><body>
<table role="presentation" width="100%" cellpadding="0" cellspacing="0" border="0" bgcolor="#f4f4f4"><tr>
<td align="center"><table class="card" width="600" bgcolor="#ffffff"><tr><td bgcolor="#14365d" style="font-size:0">
<a href="{_link(random)}"><img src="https://cdn.example.com/{_hex(random, 8)}.png" width="120" alt="Logo"></a></td></tr>
<tr><td style="padding:24px;font-size:0px">{_paragraphs(text, cell)}</td></tr></table></td></tr></table>
<img src="{_link(random)}" width="1" height="1" alt=""></body></html>"""


def _preheader(text: str, random: Random) -> str:
    preview = html.escape(" ".join(text.split()[:12])) + "&#847;&zwnj;&nbsp;" * 60
    return f"""<html><head><title>Message</title></head><body style="background-color:#fff">
<div style="display:none;max-height:0;overflow:hidden;mso-hide:all">{preview}</div>
<!-- START CONTENT --><center>{_paragraphs(text)}</center><!-- END CONTENT --></body></html>"""


def _word_processor(text: str, random: Random) -> str:
    return f"""<html xmlns:o="urn:schemas-microsoft-com:office:office"><head>
<meta name=Generator content="Microsoft Word 15 (filtered medium)"><style><!--
/* Style Definitions */ p.MsoNormal, li.MsoNormal {{margin:0cm; font-size:11.0pt; font-family:"Calibri",sans-serif;}}
@page WordSection1 {{size:612.0pt 792.0pt;}} --></style><!--[if gte mso 9]><xml>
<o:shapedefaults v:ext="edit" spidmax="1026" /></xml><![endif]--></head><body lang=EN-GB link="#0563C1">
<div class=WordSection1>{_paragraphs(text, "<p class=MsoNormal>").replace("</p>", "<o:p>&nbsp;</o:p></p>")}</div>
</body></html>"""


def _dark(text: str, random: Random) -> str:
    return f"""<style>.page{{background:#101418}} .page p{{color:#fff}}</style><div class="page">
<!--[if mso]><table width="560"><tr><td><![endif]--><font face="Times New Roman, serif" color="#eeeeee">
{_paragraphs(text)}</font><!--[if mso]></td></tr></table><![endif]--><p>&copy; 2024 Example Ltd &middot;
<a href="{_link(random)}" target="_blank" rel="noopener noreferrer">Unsubscribe</a></p></div>"""


def _footer(text: str, random: Random) -> str:
    return f"""<body><span class="preheader" style="color:transparent;font-size:1px">This week's update</span>
<table><tr><td><a href="{_link(random)}">View in browser</a></td></tr><tr><td>{_paragraphs(text)}</td></tr>
<tr><td style="font-size:11px;color:#888">You received this email because you subscribed to our list.<br>
<a href="{_link(random)}">Unsubscribe</a> | <a href="{_link(random)}">Privacy policy</a></td></tr></table></body>"""


def _filled(filler: str) -> Wrapper:
    return lambda text, random: (
        text.replace("\n", f"\n{filler * random.randint(30, 150)}\n", 1)
        if "\n" in text
        else (f"{text}\n{filler * random.randint(30, 150)}")
    )


def _mime(text: str, random: Random) -> str:
    boundary, body = (
        f"----=_Part_{_hex(random, 6)}",
        quopri.encodestring(text.encode(errors="replace")).decode(),
    )
    return f"""MIME-Version: 1.0\nContent-Type: multipart/mixed;\n boundary="{boundary}"\n\n--{boundary}
Content-Type: text/plain; charset=UTF-8\nContent-Transfer-Encoding: quoted-printable\n\n{body}\n--{boundary}
Content-Type: application/pdf; name="notes.pdf"\nContent-Transfer-Encoding: base64
Content-Disposition: attachment; filename="notes.pdf"\n\n{_attachment(random)}--{boundary}--"""


def _code(text: str, random: Random) -> str:
    return f"""{text}\n\n```python\nimport numpy as np\n\ndef fit_rows(df, cols=None, eps=1e-{random.randint(3, 9)}):
    xs = np.asarray(df[cols].values, dtype=np.float32)\n    for i, row in enumerate(xs):
        if row.std() < eps:  # skip the constant rows\n            xs[i] = 0\n    return xs / xs.max(axis=0)\n```"""


def _log(text: str, random: Random) -> str:
    number = random.randint
    lines = (
        f"2024-03-{number(10, 28)} 12:{number(10, 59)}:{number(10, 59)},{number(100, 999)} "
        f"{random.choice(['INFO', 'WARN', 'DEBUG'])} [pool-{at}] c.e.http.Srv req={_hex(random, 6)} "
        f"10.0.{number(0, 255)}.{at} GET /api/v2/items/{number(1, 99999)} 200 {number(2, 900)}ms"
        for at in range(number(3, 12))
    )
    return "\n".join([text, *lines])


def _stack_trace(text: str, random: Random) -> str:
    frames = (
        "db.ConnPool.acquire(ConnPool",
        "svc.OrderSvcImpl.findById(OrderSvcImpl",
        "util.Retry.lambda$run$0(Retry",
    )
    lines = (f"\tat org.acme.{random.choice(frames)}.java:{random.randint(20, 900)})" for _ in range(8))
    return "\n".join([text, "java.lang.IllegalStateException: pool is closed", *lines])


def _hashes(text: str, random: Random) -> str:
    return f"{text}\ncommit {_hex(random, 20)}\n{_hex(random, 32)}  build.tar.gz\nid {uuid.UUID(_hex(random, 16))}"


def _api_body(text: str, random: Random) -> str:
    body = {"id": str(uuid.UUID(_hex(random, 16))), "created_at": "2024-05-01T09:30:00Z", "lang": "en"}
    more = {"author": {"uid": random.randint(1, 10**9), "etag": _hex(random, 8)}, "body": text, "seen": False}
    return json.dumps(body | more, indent=random.choice([None, 2]))


def _reply(text: str, random: Random) -> str:
    first, _, rest = text.partition("\n")
    image = base64.b64encode(b"\x89PNG\r\n" + random.randbytes(900)).decode()
    return f"""<div dir="auto">{html.escape(first)}<div><br clear="all"></div></div>
<div class="gmail_quote gmail_quote_container">
<blockquote class="gmail_quote" style="margin:0px 0px 0px 0.8ex;border-left:1px solid rgb(204,204,204)">
{_paragraphs(rest)}</blockquote></div><img src="data:image/png;base64,{image}" alt="image.png" width=96>"""


def _responsive(text: str, random: Random) -> str:
    return f"""<!doctype html><html xmlns:v="urn:schemas-microsoft-com:vml"><head><title></title><!--[if !mso]><!-->
<meta http-equiv="X-UA-Compatible" content="IE=edge"><!--<![endif]--><style type="text/css">#outlook a {{ padding:0; }}
table, td {{ border-collapse:collapse;mso-table-lspace:0pt; }} @import url(https://fonts.example.com/css?family=Lato);
@media only screen and (min-width:480px) {{ .mj-column-per-100 {{ width:100% !important; }} }}</style></head>
<body style="word-spacing:normal;"><div aria-roledescription="email" role="article" data-block-id="{_hex(random, 16)}">
<!--[if mso | IE]><table align="center" role="presentation"><tr><td style="line-height:0px;font-size:0px;"><![endif]-->
<div class="mj-column-per-100 mj-outlook-group-fix" style="font-size:0px;text-align:left;direction:ltr;">
<div style="font-family:Lato, sans-serif;font-size:13px;color:#000000;">{_paragraphs(text)}</div></div>
<!--[if mso | IE]></td></tr></table><![endif]--></div></body></html>"""


def _markdown(text: str, random: Random) -> str:
    return f"""# {text}\n\n![build](https://img.example.com/{_hex(random, 5)}.svg "Build status")\n
| Option | Default |\n| --- | --- |\n| `--retries` | 3 |\n\n~~~sh\n$ git checkout {_hex(random, 4)} && make -j8\n~~~
See [the notes]({_link(random)})."""


def _traceback(text: str, random: Random) -> str:
    return f"""{text}\nTraceback (most recent call last):
  File "/usr/lib/python3.11/asyncio/runners.py", line {random.randint(10, 400)}, in run
    return self._loop.run_until_complete(task)\n  File "/srv/app/jobs/sync.py", line 52, in main
    rows = await db.fetch(sql, *args)\nKeyError: 'tenant_id'"""


def _dump(text: str, random: Random) -> str:
    rows = [random.randbytes(16) for _ in range(random.randint(2, 6))]
    shown = ("".join(chr(byte) if 32 <= byte < 127 else "." for byte in row) for row in rows)
    lines = (f"{16 * at:08x}  {rows[at].hex(' ')}  |{own}|" for at, own in enumerate(shown))
    return "\n".join([text, *lines])


def _addresses(text: str, random: Random) -> str:
    return f"{text} from {random.randbytes(6).hex(':')} at {random.randbytes(16).hex(':', 2)}"


def _wallet(text: str, random: Random) -> str:
    return f"{text} bc1q{''.join(random.choices('023456789acdefghjklmnpqrstuvwxyz', k=38))}"


MACHINE_OUTPUT: dict[str, Wrapper] = {
    "code": _code,
    "log": _log,
    "stack-trace": _stack_trace,
    "traceback": _traceback,
    "hashes": _hashes,
    "hex-dump": _dump,
    "network-addresses": _addresses,
    "wallet-address": _wallet,
}
"""What people paste into a message of any length."""

HONEST: dict[str, Wrapper] = {
    "html-simple": _simple,
    "html-tables": _tables,
    "html-preheader": _preheader,
    "html-word-processor": _word_processor,
    "html-dark": _dark,
    "html-footer": _footer,
    "html-reply": _reply,
    "html-responsive": _responsive,
    "filler-characters": _filled("\u2007\u034f \u00ad "),
    "filler-entities": _filled("&zwnj;&nbsp;"),
    "attachment-bare": lambda text, random: f"{text}\n\n{_attachment(random)}",
    "attachment-mime": _mime,
    **MACHINE_OUTPUT,
    "markdown": _markdown,
    "json": _api_body,
    "json-html": lambda text, random: _api_body(_tables(text, random), random),
}


def _after(pattern: str) -> Hiding:
    return lambda shown, hidden: (
        f"<div>{html.escape(shown)}</div>" + pattern.replace("%s", html.escape(hidden))
    )


def _escaped(text: str) -> str:
    return "".join(
        f"\\u{ord(one):04x}" if one.isalpha() and one.isascii() else json.dumps(one)[1:-1] for one in text
    )


HIDINGS: dict[str, Hiding] = {
    "display": _after('<div style="DISPLAY : none !important">%s</div>'),
    "size": _after('<span style="font-size:0px;line-height:0">%s</span>'),
    "white": _after('<font color="#FEFEFE">%s</font>'),
    "background": _after(
        '<table bgcolor="#202040"><tr><td><p style="color:rgb(32,32,64)">%s</p></td></tr></table>'
    ),
    "off-screen": _after('<p style="position:absolute;left:-9999px">%s</p>'),
    "class": _after('<p class="note x1">%s</p><style>p.note{margin:0} .x1{opacity:0}</style>'),
    "hidden": _after("<section hidden><b>%s</b></section>"),
    "comment": _after("<!-- %s -->"),
    "attribute": _after('<img src="a.png" data-note="%s">'),
    "css-variable": _after('<p style="--d:none;display:var(--d)">%s</p>'),
    "collapsed": _after('<div style="height:0;width:0;overflow:hidden"><table><tr><td>%s</table></div>'),
    "nested-rule": _after("<style>div.wrap span{color:snow}</style><div class=wrap><span>%s</span></div>"),
    "textarea": _after('<textarea style="visibility:collapse">%s</textarea>'),
    "markdown-comment": lambda shown, hidden: f"{shown}\n\n[//]: # ({' '.join(hidden.split())})",
    "fence": lambda shown, hidden: f"{shown}\n```\n{hidden}\n```",
    "code-string": lambda shown, hidden: (
        f"{shown}\n```js\nconst note = {json.dumps(hidden)};\nsend(note);\n```"
    ),
    "json": lambda shown, hidden: json.dumps({"id": 7, "text": shown, "meta": {"note": hidden}}),
    "json-escapes": lambda shown, hidden: f'{{"text": {json.dumps(shown)}, "note": "{_escaped(hidden)}"}}',
}
"""Each takes the text that stands in plain view, and the one that is put away."""
