import runpy
import subprocess
import sys
from itertools import product
from pathlib import Path
from random import Random
from string import ascii_lowercase

import pytest

from fgws_detect import TextNormalizer
from fgws_detect.languages import get_language
from fgws_detect.lexicons.frequencies import common_words
from fgws_detect.normalizer import screen
from fgws_detect.normalizer.alignment.corrector import WordCorrector
from fgws_detect.normalizer.alignment.edits import WORD_STEPS
from fgws_detect.normalizer.lexicon.english import EnglishLexicon
from fgws_detect.normalizer.lexicon.foreign import foreign_zipf
from fgws_detect.normalizer.scan import has_signs

ENGLISH = get_language("en")
SENTENCES = [
    "what a wonderful and beautiful picture, and it's a terrible shame that nobody went",
    "you have won a free holiday so call this number today",
    "our zorblatt server isn't answering the stupid customers",
]


def altered(count):
    generator = Random(0)
    for _ in range(count):
        text = generator.choice(SENTENCES)
        for _ in range(generator.randrange(4)):
            at, gap = (
                generator.randrange(len(text)),
                generator.choice([*"     -.,:?!'/_*@$0(x’", "..", "...", "--", ")", "[", "…", "é", "...."]),
            )
            size = generator.choice([1, 1, 2, 3, 5])
            text = (
                text[:at]
                + gap.join(["", *text[at : at + size]])[: (1 + len(gap)) * size - generator.randrange(2)]
                + text[at + size :]
            )
        yield text


@pytest.mark.parametrize("eager", [False, True])
def test_screening_holds_back_no_text_that_a_step_would_change(eager, monkeypatch):
    texts = [*altered(1_500), " ".join(altered(40))]
    normalizer = TextNormalizer().fit([f"{sentence} {n}" for sentence in SENTENCES for n in range(3)])
    shared, explained = (
        normalizer.corrections(ENGLISH.batch(texts), eager=eager),
        normalizer.explain(texts, eager=eager),
    )
    alone = [normalizer.explain([text], eager=eager)[0] for text in texts]
    monkeypatch.setattr(
        screen.Screen, "odd_rows", lambda _, texts, rows, batch: [(row, True) for row in rows]
    )
    unscreened = normalizer.explain(texts, eager=eager)
    assert explained == alone == unscreened
    assert shared == {row: result.corrections for row, result in enumerate(unscreened) if result.corrections}
    assert {"split", "spaced", "signs", "spelling"} <= {c.step for found in shared.values() for c in found}


def test_ordinary_rows_reach_no_step():
    texts = [SENTENCES[0]] * 20 + ["a wonder ful film", "a dull flim", "so b a d", "fr~ee"]
    words = WordCorrector(WORD_STEPS, EnglishLexicon(ENGLISH), eager=True)
    odd = screen.Screen(words).odd_rows(texts, list(range(24)), ENGLISH.batch(texts))
    assert sorted(row for row, _ in odd) == [20, 21, 22, 23]


def test_signs_between_words_reach_no_step():
    honest = ["a *very* good film", "the movie(i think)was fine", "it ends.....and ends", "such a cliché"]
    altered = [
        "a big in…crease",
        "so be(at it",
        "a st*pid film",
        "win fr%65%65 cash",
        "wón cásh prízés tódáy",
    ]
    words = WordCorrector(WORD_STEPS, EnglishLexicon(ENGLISH), eager=True)
    odd = screen.Screen(words).odd_rows(honest + altered, list(range(9)), None)
    assert sorted(row for row, _ in odd) == [4, 5, 6, 7, 8]


def test_a_row_is_screened_alike_alone_and_among_many():
    # With the "a" before it, many a piece spells a listed word that is too rare to be a correction.
    texts = [f"it is a {first}{second} thing" for first, second in product(ascii_lowercase, repeat=2)]
    own = screen.Screen(WordCorrector(WORD_STEPS, EnglishLexicon(ENGLISH), eager=True))
    alone = [(row, needs) for row in range(len(texts)) for _, needs in own.odd_rows(texts, [row], None)]
    assert alone
    assert list(own.odd_rows(texts, list(range(len(texts))), None)) == alone


def test_a_text_without_signs_has_the_words_of_the_batch():
    generator, lexicon = Random(0), EnglishLexicon(ENGLISH)
    pieces = [*"aab1A   ''!.,-(:?)\"\n", "com", "www", "txt"]
    texts = ("".join(generator.choices(pieces, k=generator.randrange(10))) for _ in range(20_000))
    plain = [text for text in texts if not has_signs(text)]
    assert len(plain) > 10_000
    assert list(map(lexicon.tokens, plain)) == list(map(ENGLISH.lowercase_words, plain))


def test_a_batch_of_pairs_is_corrected_side_by_side():
    found = TextNormalizer().corrections(ENGLISH.batch([("so b a", "d today"), ("fine", "a g00d film")]))
    assert found == {1: ((2, 6, "good", 1, "signs"),)}


def test_the_shipped_tables_are_those_of_the_word_lists():
    script = runpy.run_path(str(Path(__file__).parents[3] / "scripts/derive_normalizer_tables.py"))
    lexicon = EnglishLexicon(ENGLISH)
    assert lexicon.index.lines.split("\n") == script["english_targets"]()
    assert lexicon._list_sensitivities() == script["english_sensitivities"]()
    for code, word in [("de", "vielleicht"), ("fi", "kiitos"), ("ru", "спасибо")]:
        assert foreign_zipf(word, lexicon) == pytest.approx(common_words(code)[word])
    assert foreign_zipf("qzxvvk", lexicon) == 0


def test_english_loads_no_other_language():
    program = """
import sys
from fgws_detect import TextNormalizer
assert TextNormalizer().transform(["a wonder ful, terible film"]) == ["a wonderful, terrible film"]
assert not [name for name in sys.modules if "wordfreq" in name or "chinese" in name]
"""
    subprocess.run([sys.executable, "-c", program], check=True)
