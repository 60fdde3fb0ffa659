"""Mixed traffic, in model-written sentences."""

import pytest

from fgws_detect import TextNormalizer
from fgws_detect.languages import UNKNOWN, get_language

SAMPLE = [
    "Das Essen war kalt und der Kellner sehr unfreundlich.",
    "Wir kommen nächste Woche gerne wieder zu euch.",
    "Ich habe die Rechnung schon gestern bezahlt.",
    "The room was clean and the staff were very helpful.",
    "We would not stay at this place again.",
]
FRENCH = "Le repas était vraiment h0rrible et le serveur très désagréable."


@pytest.fixture(scope="module")
def auto():
    return get_language("auto").fitted_to(SAMPLE)


def test_the_sample_names_the_languages_from_the_commonest_down(auto):
    assert auto.code == "auto:de,en"
    assert auto.identify(SAMPLE) == ["de", "de", "de", "en", "en"]


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("danke", "de"),
        ("thanks", "en"),
        ("you are a st\u200bupid 1d10t and nobody likes you", "en"),
        (("Is it far?", "It is not very far from here."), "en"),
        ("👍 123", "de"),
        ("", "de"),
        (FRENCH, UNKNOWN),
        ("Еда была холодной, а официант грубым.", UNKNOWN),
        ("อาหารอร่อยมากแต่บริการค่อนข้างช้าไปหน่อย", UNKNOWN),
    ],
)
def test_a_row_gets_a_language_of_the_sample_or_none(auto, text, code):
    assert auto.identify([text]) == [code]


def test_each_row_is_normalised_by_its_own_language_and_a_strange_one_never():
    texts = ["Das Essen war wirklich schr3cklich.", "The food was really terr1ble.", FRENCH]
    assert TextNormalizer("auto").fit(SAMPLE).transform(texts) == [
        "Das Essen war wirklich schrecklich.",
        "The food was really terrible.",
        FRENCH,
    ]


def test_without_a_sample_every_evident_language_is_normalised():
    assert TextNormalizer("auto").transform([FRENCH]) == [FRENCH.replace("0", "o")]
