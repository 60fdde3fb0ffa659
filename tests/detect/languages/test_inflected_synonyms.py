from itertools import islice
from random import Random

from fgws_detect.languages import Language, get_language


def test_the_shipped_table_is_what_wordnet_and_lemminflect_give():
    english = get_language("en")
    words = Random(0).sample(list(islice(english.frequencies(), 100_000)), 1500)
    assert [english.own_synonyms(word) for word in words] == [
        Language.own_synonyms(english, word) for word in words
    ]
    assert "movies" in english.own_synonyms("films")
