"""Real clients of each protocol, against servers on loopback that throttle, refuse a row, or are down."""

import contextlib
import json
import logging
import threading
import time
import traceback
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import boto3
import botocore.config
import grpc
import httpx
import numpy as np
import pytest
import requests
import stamina

from fgws_detect import as_model
from fgws_detect.errors import ModelUnavailableError

SECRET = "Dana's laptop is out of memory, CUDA error, ring 555 0134"
TEXTS = ["good day", "a day", SECRET, "good night", "a night"]
HTTP_STATUS = {"throttled": 429, "refused": 400, "down": 503}
AWS_ERROR = {
    "throttled": (400, "ThrottlingException"),
    "refused": (400, "ValidationError"),
    "down": (503, "Down"),
}
GRPC_STATUS = {"throttled": "RESOURCE_EXHAUSTED", "refused": "INVALID_ARGUMENT", "down": "UNAVAILABLE"}


def scores(texts):
    return [0.9 if "good" in text else 0.1 for text in texts]


class Service:
    """`fault` gets a call's number and texts, and returns None or a key of the tables above."""

    def __init__(self):
        self.fault, self.calls, self.headers = lambda *_: None, [], {}

    def called(self, texts):
        self.calls.append(time.monotonic())
        return self.fault(len(self.calls), texts)


@contextlib.contextmanager
def http_server(service):
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            texts = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            status, headers, body = 200, {}, scores(texts)
            if fault := service.called(texts):
                status, headers, body = HTTP_STATUS[fault], service.headers, {"message": " ".join(texts)}
                if self.path.startswith("/endpoints"):
                    status, name = AWS_ERROR[fault]
                    headers = headers | {"x-amzn-ErrorType": name}
            self.send_response_only(status, " ".join(texts))  # a reason phrase that quotes the rows
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(json.dumps(body).encode())

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def with_requests(service, stack):
    url, session = stack.enter_context(http_server(service)), stack.enter_context(requests.Session())
    session.trust_env = False

    def call(texts):
        (response := session.post(url, json=texts, timeout=30)).raise_for_status()
        return response.json()

    return call


def with_httpx(service, stack):
    url = stack.enter_context(http_server(service))
    client = stack.enter_context(httpx.Client(trust_env=False, verify=False, timeout=30))
    return lambda texts: client.post(url, json=texts).raise_for_status().json()


def with_urllib(service, stack):
    url = stack.enter_context(http_server(service))
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    return lambda texts: json.load(opener.open(url, json.dumps(texts).encode(), timeout=30))


def with_boto3(service, stack):
    client = boto3.client(
        "sagemaker-runtime",
        endpoint_url=stack.enter_context(http_server(service)),
        region_name="us-east-1",
        aws_access_key_id="testing",
        aws_secret_access_key="testing",
        config=botocore.config.Config(retries={"total_max_attempts": 1}, proxies={}),
    )
    return lambda texts: json.load(client.invoke_endpoint(EndpointName="e", Body=json.dumps(texts))["Body"])


def with_grpc(service, stack):
    def answer(request, context):
        if fault := service.called(texts := json.loads(request)):
            context.set_trailing_metadata([(name.lower(), value) for name, value in service.headers.items()])
            context.abort(grpc.StatusCode[GRPC_STATUS[fault]], " ".join(texts))
        return json.dumps(scores(texts)).encode()

    handler = grpc.method_handlers_generic_handler(
        "m", {"score": grpc.unary_unary_rpc_method_handler(answer)}
    )
    server = grpc.server(
        ThreadPoolExecutor(2), [handler], options=[("grpc.max_receive_message_length", 50_000)]
    )
    address = f"127.0.0.1:{server.add_insecure_port('127.0.0.1:0')}"
    server.start()
    stack.callback(server.stop, None)
    channel = stack.enter_context(grpc.insecure_channel(address, [("grpc.enable_http_proxy", 0)]))
    return lambda texts: json.loads(channel.unary_unary("/m/score")(json.dumps(texts).encode(), timeout=30))


@pytest.fixture
def service():
    return Service()


@pytest.fixture(params=[with_requests, with_httpx, with_urllib, with_boto3, with_grpc])
def client(request, service, monkeypatch):
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    with contextlib.ExitStack() as stack:
        yield request.param(service, stack)


@pytest.fixture
def no_waiting():
    with stamina.set_testing(True, attempts=100, cap=True):
        yield


def assert_answers(model):
    assert np.exp(model.log_probs(TEXTS))[:, 1] == pytest.approx(scores(TEXTS))


def test_throttling_is_waited_out(client, service):
    service.fault = lambda *_: "throttled" if time.monotonic() - service.calls[0] < 0.2 else None
    assert_answers(as_model(client))
    assert len(service.calls) <= 3


def test_throttling_that_lasts_is_an_outage_even_if_one_row_meets_it(client, service, no_waiting):
    service.fault = lambda _, texts: "throttled" if SECRET in texts else None
    with pytest.raises(ModelUnavailableError):
        as_model(client).ask(TEXTS)


@pytest.mark.parametrize("client", [with_requests, with_boto3], indirect=True)
def test_a_date_to_retry_after_is_read_by_the_servers_clock(client, service):
    service.headers = {"Date": formatdate(1e9, usegmt=True), "Retry-After": formatdate(1e9 + 1, usegmt=True)}
    service.fault = lambda number, _: "throttled" if number == 1 else None
    assert_answers(as_model(client))
    assert 1 <= np.diff(service.calls).item() < 30


@pytest.mark.parametrize(
    ("client", "headers"),
    [(with_httpx, {"Retry-After": "0.4"}), (with_grpc, {"grpc-retry-pushback-ms": "400"})],
    indirect=["client"],
)
def test_seconds_to_retry_after(client, service, headers):
    service.headers, service.fault = headers, lambda number, _: "throttled" if number == 1 else None
    assert_answers(as_model(client))
    assert np.diff(service.calls).item() >= 0.4


@pytest.mark.parametrize("client", [with_requests], indirect=True)
@pytest.mark.parametrize(
    "value", ["soon", "nan", "-3", "Mon, 01 Jan 2001 00:00:00 GMT", "1 Jan 99999999999 0:0"]
)
def test_a_senseless_time_to_retry_after_is_passed_over(client, service, value):
    service.headers, service.fault = {"Retry-After": value}, lambda n, _: "throttled" if n == 1 else None
    assert_answers(as_model(client))
    assert np.diff(service.calls).item() < 2.5


def test_a_refusal_is_the_rows_own_whatever_it_quotes(client, service):
    service.fault = lambda _, texts: "refused" if SECRET in texts else None
    model = as_model(client)
    *before, failure, night, _ = model.try_each(TEXTS)
    assert [model.predictions(answer) for answer in (*before, night)] == [[1], [0], [1]]
    assert failure.kind.endswith(("(status 400)", "(status INVALID_ARGUMENT)"))
    assert "Dana" not in failure.kind
    assert failure.message.startswith(failure.kind)
    assert "Dana's laptop" in failure.message


@pytest.mark.parametrize("concurrency", [1, 4])
def test_an_outage_quotes_no_row(client, service, concurrency, no_waiting, caplog):
    caplog.set_level(logging.WARNING)
    model = as_model(client, concurrency=concurrency, batch_size=2)
    model.ask(["Dana at home"])
    service.fault = lambda *_: "down"
    with pytest.raises(ModelUnavailableError, match=r"status (503|UNAVAILABLE)\): .*text") as raised:
        model.ask([SECRET, "Dana at work", "Dana at sea"])
    assert caplog.records
    logged = [value for record in caplog.records for value in vars(record).values()]
    assert "Dana" not in "".join(traceback.format_exception(raised.value)[-1:]) + repr(logged)
    assert "Dana" not in repr(raised.value.__cause__) + str(raised.value.__cause__)
    assert raised.value.__suppress_context__


@pytest.mark.parametrize("client", [with_grpc], indirect=True)
def test_a_message_too_large_for_grpc_is_no_throttling(client, no_waiting):
    model = as_model(client)
    *answers, failure = model.try_each(["good " * 6000, "poor " * 6000, "long " * 12_000])
    assert [model.predictions(answer) for answer in answers] == [[1], [0]]
    assert failure.kind.endswith("(status RESOURCE_EXHAUSTED)")
