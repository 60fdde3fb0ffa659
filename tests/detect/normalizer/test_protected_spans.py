import pytest

from fgws_detect.text import protected_spans

PROTECTED = [
    "confg.yaml", "archive.tar.gz", "src/utlis/mian.py", "/etc/pasword", "~/.bashrc", "./run", "C:\\Users\\me",
    "{customer_name}", "{{ user.name }}", "${HOME}", "{0}", "{price:.2f}", "%(count)d", "`rm -rf /`",
    "```\nlet x = 1\n```", "my_varible", "os.getcwd()", "print(value)", "--verbos",
]  # fmt: skip
PROSE = [
    "and/or/both, 24/7, w/e, 1/2/2020",
    "it was great.The end.so there",
    "the film(s) of Lee(2003) and Apple(AAPL)",
    "don`t say you can`t",
    "``quoted'' and ``again''",
    "so u_g_l_y and b.i.t.c.h, _really_ -- yes",
    "{ a set of words }",
]


@pytest.mark.parametrize("span", PROTECTED)
def test_names_of_files_code_and_placeholders_are_protected_whole(span):
    assert protected_spans(f"see {span}.") == [(4, 4 + len(span))]


@pytest.mark.parametrize("text", PROSE)
def test_prose_is_not(text):
    assert protected_spans(text) == []
