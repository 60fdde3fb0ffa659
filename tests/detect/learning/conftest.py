from itertools import product
from random import Random

import pytest


@pytest.fixture(scope="session")
def scams(spam_filter, spam_detector):
    """A campaign that the model and its guard pass."""
    parts = product(
        ("Hi mum", "Hey dad", "Hello gran", "Hi sis", "Morning uncle"),
        ("I lost my phone", "my phone broke", "I dropped my phone"),
        ("can you lend me the rent", "could you lend me some for a bill", "can you lend me a bit"),
        ("today", "tonight"),
    )
    texts = [
        f"{hello}, {excuse} so I borrowed this one, {plea} {when}" for hello, excuse, plea, when in parts
    ]
    Random(0).shuffle(texts)
    passes = (spam_filter.model.predict(texts) == "ham") & (spam_detector.predict(texts) == 0)
    return [text for text, is_passed in zip(texts, passes, strict=True) if is_passed]


@pytest.fixture(scope="session")
def teach(spam_filter, spam_detector):
    """By default with the sample that the detector was fitted on."""

    def taught(bad=(), honest=(), *, detector=spam_detector, clean=spam_filter.ham[:-30], **others):
        return detector.learn(
            [*bad, *honest], ["spam"] * len(bad) + ["ham"] * len(honest), clean=clean, **others
        )

    return taught
