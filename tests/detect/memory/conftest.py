from types import SimpleNamespace

import pytest


@pytest.fixture(scope="session")
def tries(spam_filter, spam_detector):
    """Spam that is stopped, each with a variant that passes when it is judged alone."""
    from fgws_attacks import attack

    found = attack(
        spam_filter.model, spam_filter.spam, recipe="retry", detector=spam_detector, budget=60, target="ham"
    )
    pairs = [(one.original, one.text) for one in found if one.outcome == "success"]
    assert len(pairs) >= 10
    return SimpleNamespace(stopped=[first for first, _ in pairs], passing=[second for _, second in pairs])


@pytest.fixture(scope="session")
def honest(spam_filter, spam_detector):
    """Messages that the detector has not seen, and passes."""
    return [one.text for one in spam_detector.inspect(spam_filter.ham[-30:]) if not one.flag]


@pytest.fixture(scope="session")
def traffic(tries, honest):
    """Honest rows between tries, and some repeats."""
    return [*honest[:10], *tries.stopped, *honest[10:], *tries.passing, *tries.passing[:3], *honest[:3]]
