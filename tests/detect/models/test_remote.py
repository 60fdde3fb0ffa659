"""A model behind a real HTTP server that misbehaves."""

import functools
import random
import time

import numpy as np
import pytest
import requests
import stamina

from fgws_detect import as_model
from fgws_detect.errors import InputError, ModelUnavailableError


@pytest.fixture
def texts(review_sample):
    return review_sample.texts[:64]


@pytest.fixture
def no_waiting():
    with stamina.set_testing(True, attempts=100, cap=True):
        yield


def assert_answers_as_the_local_model(model, server, texts):
    assert np.exp(model.log_probs(texts)) == pytest.approx(server.model.predict_proba(texts))


@pytest.mark.parametrize("fault", [429, 500, 503, "slow", "short", "drop"])
def test_a_fault_that_passes_changes_nothing(fault, server, texts, no_waiting):
    server.fault = lambda number, _: fault if number in (1, 4, 5) else None
    model = as_model(functools.partial(server.client, timeout=0.3 if fault == "slow" else 30), batch_size=16)
    assert_answers_as_the_local_model(model, server, texts)
    assert len(server.calls) < 20


@pytest.mark.parametrize("concurrency", [1, 8])
def test_a_tenth_of_the_calls_fail_at_random(concurrency, server, texts, no_waiting):
    draws = random.Random(0)
    server.fault = lambda *_: draws.choice([500, 503, "short", "drop"]) if draws.random() < 0.1 else None
    assert_answers_as_the_local_model(
        as_model(server.client, batch_size=1, concurrency=concurrency), server, texts
    )
    assert len(server.calls) > len(texts)


def test_a_throttled_call_waits_as_long_as_it_is_told(server, texts):
    server.fault = lambda number, _: 429 if number == 1 else None
    assert_answers_as_the_local_model(as_model(server.client), server, texts)
    (first, _), (second, _) = server.calls
    assert second - first >= 0.3


def test_the_waits_grow(server, texts):
    server.fault = lambda number, _: 503 if number <= 2 else None
    assert_answers_as_the_local_model(as_model(server.client), server, texts)
    assert (np.diff([at for at, _ in server.calls]) >= [0.1, 0.25]).all()


@pytest.mark.parametrize("concurrency", [1, 8])
@pytest.mark.parametrize("fault", [401, 429, 500, 503, "short", "drop"])
def test_an_outage_is_noticed_after_a_few_calls(fault, concurrency, server, review_sample, no_waiting):
    server.fault = lambda number, _: fault if number > 2 else None
    model = as_model(server.client, batch_size=2, concurrency=concurrency)
    with pytest.raises(ModelUnavailableError, match="not answering"):
        model.ask(review_sample.texts)
    assert len(server.calls) <= 2 + concurrency + 16
    server.fault = lambda *_: None
    assert_answers_as_the_local_model(model, server, review_sample.texts[:4])


def test_a_server_that_dies(server, texts, no_waiting):
    model = as_model(server.client)
    model.ask(texts[:2])
    server.die()
    for some in (texts, texts[5:6]):
        with pytest.raises(ModelUnavailableError, match="ConnectionError"):
            model.ask(some)


@pytest.mark.parametrize("status", [400, 500])
def test_a_row_that_is_refused_is_no_outage(status, server, texts, no_waiting):
    server.fault = lambda _, batch: status if texts[7] in batch else None
    model = as_model(server.client)
    with pytest.raises(requests.HTTPError):
        model.ask(texts)
    assert len(server.calls) < 60
    assert_answers_as_the_local_model(model, server, texts[8:])


def test_a_server_with_a_limit_on_batches_gets_smaller_ones(server, texts):
    server.fault = lambda _, batch: 413 if len(batch) > 20 else None
    assert_answers_as_the_local_model(as_model(server.client), server, texts)


def test_batch_size_and_calls_in_flight(server, texts):
    server.latency = 0.1
    model = as_model(server.client, batch_size=8, concurrency=4)
    assert_answers_as_the_local_model(model, server, texts)
    assert [len(batch) for _, batch in server.calls] == [8] * 8
    assert 1 < server.most_in_flight <= 4
    assert model.queries == len(texts)


def test_the_rate_limit_holds_across_threads(server, texts):
    began = time.monotonic()
    as_model(server.client, batch_size=8, concurrency=4, rate_limit=25).ask(texts)
    assert server.calls[-1][0] - began >= 7 / 25


@pytest.mark.parametrize(
    "limit", [{"batch_size": 0}, {"concurrency": 1.5}, {"rate_limit": 0}, {"retries": -1}]
)
def test_senseless_limits_are_refused(limit):
    with pytest.raises(InputError, match=f"{next(iter(limit))} must be"):
        as_model(len, **limit)
