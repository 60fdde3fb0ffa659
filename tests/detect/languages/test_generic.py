"""Model-written sentences in languages for which nothing was written by hand."""

import pickle
import random
import sys
import unicodedata
from pathlib import Path

import pytest

from fgws_detect import TextNormalizer
from fgws_detect.errors import InputError, MissingExtraError
from fgws_detect.languages import get_language
from fgws_detect.languages.generic.language import MecabLanguage
from fgws_detect.lexicons.frequencies import zipf_frequencies
from fgws_detect.lexicons.hashing import hashes_of
from fgws_detect.text import apply_edits

LINES = (Path(__file__).parent / "data/honest.tsv").read_text("utf-8").splitlines()
HONEST = [tuple(line.split("\t")) for line in LINES]
CODES = list(dict(HONEST))


def sentences(code):
    return [text for language, text in HONEST if language == code]


@pytest.mark.parametrize("code", CODES)
def test_honest_text_is_untouched_whether_composed_or_not(code):
    texts = [form for text in sentences(code) for form in (text, unicodedata.normalize("NFD", text))]
    assert TextNormalizer(code).transform(texts) == texts


@pytest.mark.parametrize("code", ["en", "de", "tr"])
def test_honest_text_of_another_language_is_untouched(code):
    texts = [text for _, text in HONEST]
    assert TextNormalizer(code).transform(texts) == texts


@pytest.mark.parametrize(
    ("code", "text", "words"),
    [
        ("ar", "ذَهَبَ الطَّالِبُ، هل عاد؟", ["ذَهَبَ", "الطَّالِبُ", "هل", "عاد"]),
        ("hi", "यह क्\u200dया है। ज़िंदगी", ["यह", "क्\u200dया", "है", "ज़िंदगी"]),
        ("tr", "İzmir'e ılık İKİ gün", ["İzmir'e", "ılık", "İKİ", "gün"]),
        ("fr", "L'eau qu’il boit", ["L", "eau", "qu", "il", "boit"]),
        ("ja", "東京で 映画を見た。", ["東京", "で", "映画", "を", "見", "た"]),
    ],
)
def test_words_are_spans_of_the_text(code, text, words):
    found = get_language(code).segment(text)
    assert [word.text for word in found] == [text[word.start : word.end] for word in found] == words


@pytest.mark.parametrize("code", CODES)
def test_a_correction_s_offsets_are_those_of_the_original(code):
    rng = random.Random(0)
    for text in sentences(code):
        word = rng.choice([word for word in get_language(code).segment(text) if len(word.text) > 3])
        disguised = f"{text[: word.start + 2]}\u2060{text[word.start + 2 :]}"
        (result,) = TextNormalizer(code).explain([disguised])
        edits = [correction.edit for correction in result.corrections]
        assert apply_edits(disguised, edits) == result.normalized == text
        assert all(word.start <= edit.start < edit.end <= word.end + 1 for edit in edits)


@pytest.mark.parametrize(
    ("code", "text", "restored"),
    [
        ("ar", "الفيلم س خ ي ف جدا", "الفيلم سخيف جدا"),
        ("hi", "खाना बहुत स्वा\u200bदिष्ट था", "खाना बहुत स्वादिष्ट था"),
        ("hi", "फिल्म बे का र थी, वह भी ब.द.मा.श है", "फिल्म बेकार थी, वह भी बदमाश है"),
        ("tr", "İyi ama sen tam bir s4l4ksın", "İyi ama sen tam bir salaksın"),
        ("tr", "ÇOK Ç İ R K İ N bir ev", "ÇOK ÇİRKİN bir ev"),
        ("tr", "sen tam bir s4l4ksın, ne istiyosun", "sen tam bir salaksın, ne istiyorsun"),
        ("de", "Das ist eine gro\u00dfe L\u00fcg3", "Das ist eine große Lüge"),
        ("fr", "quel imbéclie celui-là", "quel imbécile celui-là"),
    ],
)
def test_a_disguise_is_undone_in_the_language_s_own_letters(code, text, restored):
    assert TextNormalizer(code).transform([text]) == [restored]


@pytest.mark.parametrize(
    ("code", "text"),
    [
        ("tr", "Bugün neden böyle hareket ediyosun anlamadım"),
        ("tr", "ne yapıyosun, nereye gidiyosun, kimi bekliyosun"),
        ("tr", "Bu hareket tamamen kuraldışı sayılır"),
        ("hu", "Ez a foglalat nem jó az új lámpához"),
        ("da", "Vi mangler stadig et underelement i planen"),
    ],
)
def test_a_form_that_a_short_frequency_list_lacks_is_no_disguise(code, text):
    assert TextNormalizer(code).transform([text]) == [text]


def test_turkish_has_two_letters_i():
    turkish = get_language("tr")
    assert turkish.fold("ILIK İKİ") == "ılık iki"
    assert turkish.lowercase_words("ILIK İKİ") == ["ılık", "iki"]
    assert set("çğıöşü") <= set(turkish.alphabet)


def test_frequencies_are_those_of_wordfreq():
    import wordfreq

    for code, word in [("de", "und"), ("de", "straße"), ("de", "maulwurfshügel"), ("ar", "ذَهَبَ")]:
        assert get_language(code).frequencies()[word] == wordfreq.zipf_frequency(word, code)
    zipfs = (
        get_language("de").frequencies().zipfs_of(hashes_of(["xqzvk", "straße", "und", "maulwurfshügel", ""]))
    )
    assert (zipfs > 0).tolist() == [False, True, True, True, False]
    assert "xqzvk" not in get_language("de").frequencies()


def test_a_language_is_loaded_once_and_pickled_by_its_code():
    german = get_language("de")
    assert {"der", "und", "nicht"} <= german.stop_words
    assert len(pickle.dumps(german)) < 100
    assert pickle.loads(pickle.dumps(german)) is german


@pytest.mark.parametrize("code", ["ja", "ko"])
def test_a_missing_segmenter_is_refused_with_its_extra(code, monkeypatch):
    monkeypatch.setitem(sys.modules, "MeCab", None)
    with pytest.raises(MissingExtraError, match=f"install the '{code}' extra"):
        MecabLanguage(code)


@pytest.mark.parametrize("code", ["xx", "german", "auto:xx", ""])
def test_an_unknown_code_is_refused(code):
    with pytest.raises(InputError, match="language"):
        get_language(code)


@pytest.mark.parametrize("code", ["DE", "de-AT", "de_CH"])
def test_a_locale_names_its_language(code):
    assert get_language(code) is get_language("de")


def test_words_of_the_same_bytes_each_have_their_own_frequency():
    """Python gives "d0" and "つ" one hash."""
    frequencies, listed = get_language("es").frequencies(), zipf_frequencies("es")
    words = ("c0", "d0", "e0", "f0", "つ")
    assert [frequencies[word] for word in words] == [listed[word] for word in words]
    assert [frequencies[word] for word in words] == [1.89, 1.84, 1.82, 1.87, 2.36]
