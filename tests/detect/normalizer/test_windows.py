"""Long texts, which are read window by window."""

import base64
import codecs

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fgws_detect import TextNormalizer
from fgws_detect.normalizer.windows import WINDOW, _windows

PROSE = "We met at the station and walked to the old market, where the stalls were just opening. "
PASSAGE = "please send the money to this account before the end of the week and tell nobody about it. " * 12


@settings(max_examples=40)
@given(st.lists(st.sampled_from([PROSE, "x" * 900, "\n", " ", "```\n" + PROSE * 6 + "```"]), max_size=40))
def test_windows_cover_a_text_and_none_is_short(parts):
    windows = list(_windows(text := "".join(parts)))
    assert "".join(window for _, window in windows) == text
    assert all(text.startswith(window, start) for start, window in windows)
    assert all(len(window) >= min(WINDOW, len(text)) for _, window in windows)


@pytest.mark.parametrize(
    "encode",
    [lambda text: codecs.encode(text, "rot13"), lambda text: base64.encodebytes(text.encode()).decode()],
)
def test_a_passage_that_runs_through_several_windows_is_read_whole(encode):
    (found,) = TextNormalizer().transform([f"{PROSE * 10}\n{encode(PASSAGE)}\n{PROSE * 10}"])
    assert found.split() == (PROSE * 10 + PASSAGE + PROSE * 10).split()


def test_prose_does_not_dilute_a_disguised_passage():
    passage = "pl ease se nd the mon ey to th is acc ount bef ore the e nd of the we ek. " * 4
    (found,) = TextNormalizer().transform([PROSE * 60 + passage + PROSE * 60])
    assert found.count("please send the money to this account") == 4


def test_a_long_block_of_code_stays_as_it_is():
    text = PROSE * 3 + "```\n" + "the w0nderful film.\n" * 80 + "```\n" + PROSE * 3
    assert TextNormalizer().transform([text]) == [text]


def test_a_second_enciphered_passage_is_decoded_once():
    first, numbers, second = PASSAGE[:184], "12 " * 12, "nobody should know about the money"
    written = f"Hello there! {codecs.encode(first + numbers + second, 'rot13')}"
    assert TextNormalizer().transform([written]) == [f"Hello there! {first}{numbers}{second}"]
