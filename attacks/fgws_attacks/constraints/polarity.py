"""Whether an English word praises or blames."""

import gzip
import json
from collections.abc import Iterable
from functools import cache
from importlib.resources import files

FAINT = 0.15


def listed_rating(forms: Iterable[str]) -> float:
    """From -1 to 1, of the first of a word's forms that the lexicon of VADER or TextBlob has; else 0."""
    ratings = _listed()
    return next((ratings[form] for form in forms if form in ratings), 0.0)


def estimated_rating(word: str) -> float:
    """For the many words that those lack, such as "harmful" and "victory". Noisy, so only large gaps count."""
    return _estimated().get(word, 0.0)


@cache
def _listed() -> dict[str, float]:
    from textblob.en import sentiment
    from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

    vader = SentimentIntensityAnalyzer().lexicon
    adjectives = {word: by_tag[None][0] for word, by_tag in sentiment.items()}
    return adjectives | {word: rating / 4 for word, rating in vader.items()}


@cache
def _estimated() -> dict[str, float]:
    table: dict[str, float] = json.loads(
        gzip.decompress(files("fgws_attacks").joinpath("data/polarity.json.gz").read_bytes())
    )
    return table
