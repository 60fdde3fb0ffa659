import csv
import json
import math
import os
import re
import shutil
import threading
import uuid
from contextlib import contextmanager
from random import Random
from types import SimpleNamespace
from urllib.parse import parse_qsl

import joblib
import pytest
from click.testing import CliRunner

from fgws_attacks import attack
from fgws_detect import FGWSDetector, Memory
from fgws_detect.cli.main import main


@pytest.fixture(scope="session")
def guard(tmp_path_factory, review_sample, review_model):
    """A saved detector with its model inside, an untidy CSV, and what `fgws detect` makes of that file."""
    folder = tmp_path_factory.mktemp("guard")
    texts, labels, model = review_sample.texts, review_sample.labels, review_model
    joblib.dump(model, folder / "model.joblib")
    detector = FGWSDetector(model, fpr=0.2).fit(texts)
    detector.save(folder / "detector", bundle_model=True)
    with open(folder / "in.csv", "w", newline="", encoding="utf-8") as stream:
        writer = csv.writer(stream)
        writer.writerow(["id", "text"])
        writer.writerows((f"{n:03}", text) for n, text in enumerate([*texts[:95], "NA", "", 'two\n"lines"']))
        stream.write("098,one,too many\n099\n")
    arguments = ["detect", f"{folder}/in.csv", "--detector", f"{folder}/detector", "--trust", "--out", "-"]
    expected = [json.loads(line) for line in CliRunner().invoke(main, arguments).stdout.splitlines()]
    assert len(expected) == 100
    assert {row["fgws_flag"] for row in expected} == {True, False, None}
    return SimpleNamespace(
        folder=str(folder / "detector"),
        detector=detector,
        model=str(folder / "model.joblib"),
        csv=str(folder / "in.csv"),
        texts=texts,
        labels=labels,
        expected=expected,
    )


class Close(float):
    """The last digits of a score depend on the size of its batch, with a memory or without."""

    def __eq__(self, other):
        return isinstance(other, float) and math.isclose(self, other, rel_tol=1e-9, abs_tol=1e-12)

    __hash__ = None


@pytest.fixture(scope="session")
def inbox(tmp_path_factory, spam_detector, spam_filter):
    """Two nights of messages out of time order, with tries, repeats, a campaign, ties in time and rows that fail."""
    folder, random = tmp_path_factory.mktemp("inbox"), Random(0)
    spam_detector.save(folder / "guard", bundle_model=True)
    joblib.dump(spam_filter.model, folder / "model.joblib")
    options = {"recipe": "retry", "detector": spam_detector, "budget": 60, "target": "ham"}
    found = [
        one for one in attack(spam_filter.model, spam_filter.spam, **options) if one.outcome == "success"
    ]
    tries = [
        text for one in found[:20] for text in (one.original, one.original + "!", one.text, one.text + " ok")
    ]
    campaign = [f"Hi {number}, see you at the harbour market on Sunday morning" for number in range(100, 120)]
    texts = [*tries * 2, *spam_filter.ham[-30:], *campaign, None, ""]
    nights, files = [], [folder / "0.jsonl", folder / "1.jsonl"]
    for night, file in enumerate(files):
        nights.append(
            [
                {
                    "id": row,
                    "text": text,
                    "at": None if row == 7 else 1_700_000_000 + 86_400 * night + 600 * random.randrange(60),
                    "sender": random.choice(["a", "b", "c", None]),
                }
                for row, text in enumerate([*random.choices(texts, k=118), None, ""])
            ]
        )
        file.write_text("".join(json.dumps(row) + "\n" for row in nights[-1]))

    def detect(path, memory, *options):
        arguments = [
            path,
            "--detector",
            folder / "guard",
            "--trust",
            "--memory",
            memory,
            "--out",
            "-",
            *options,
        ]
        result = CliRunner().invoke(main, ["detect", *map(str, arguments)], catch_exceptions=False)
        assert result.exit_code == 0, result.stderr
        return [json.loads(line, parse_float=Close) for line in result.stdout.splitlines()]

    def memory(path):
        """An empty one with the key of `expected`, so that groups have the same ids."""
        path.mkdir()
        return shutil.copy(folder / "untimed/memory.json", path) and path

    timed = ["--time-column", "at", "--sender-column", "sender"]
    untimed = [detect(file, folder / "untimed") for file in files]
    expected = [detect(file, at, *timed) for at in [memory(folder / "timed")] for file in files]
    assert all(sum(row["fgws_reason"] == "retry" for row in rows) >= 3 for rows in untimed + expected)
    return SimpleNamespace(
        guard=folder / "guard",
        model=str(folder / "model.joblib"),
        nights=nights,
        files=files,
        detect=detect,
        memory=memory,
        options=timed,
        columns={"time_column": "at", "sender_column": "sender"},
        expected=expected,
        untimed=untimed,
        stored=len(Memory(folder / "timed")),
    )


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr("fgws_pipelines.matching.BLOCK_ROWS", 32)


@pytest.fixture
def expected(guard):
    """The rows that parse, one with a null text among them."""
    return [row for row in guard.expected if row["id"] != "098"]


@pytest.fixture
def rows(expected):
    return [{"id": row["id"], "text": row["text"]} for row in expected]


@pytest.fixture(scope="session")
def dask_address():
    from distributed import LocalCluster

    with LocalCluster(
        n_workers=1, threads_per_worker=2, host="127.0.0.1", dashboard_address="127.0.0.1:0"
    ) as cluster:
        yield cluster.scheduler_address


@pytest.fixture
def fgws_beam(guard, tmp_path):
    """Run `fgws beam` into a temporary folder. The result has the published `rows`."""

    def run(*arguments, detector=guard.folder, out=tmp_path / "out"):
        fixed = ["--detector", detector, "--trust", "--out", out]
        result = CliRunner().invoke(main, ["beam", *map(str, [*arguments, *fixed])], catch_exceptions=False)
        shards = sorted((tmp_path / "out").glob("fgws-*.jsonl"))
        result.rows = [json.loads(line) for shard in shards for line in shard.read_bytes().splitlines()]
        return result

    return run


def _s3_request(environ):
    """The name of an S3 request, and the key or prefix that it is about."""
    query = dict(parse_qsl(environ["QUERY_STRING"], keep_blank_values=True))
    key, method = environ["PATH_INFO"].lstrip("/").partition("/")[2], environ["REQUEST_METHOD"]
    if "uploads" in query:
        name = "CreateMultipartUpload" if key else "ListMultipartUploads"
    elif "uploadId" in query:
        name = {"PUT": "UploadPart", "POST": "CompleteMultipartUpload"}.get(method, "AbortMultipartUpload")
    elif "HTTP_X_AMZ_COPY_SOURCE" in environ:
        name = "CopyObject"
    elif key:
        name = f"{method.title()}Object"
    else:
        name = {"GET": "ListObjects", "POST": "DeleteObjects"}.get(method, f"{method.title()}Bucket")
    return name, key or query.get("prefix", "")


@pytest.fixture(scope="session")
def s3_server():
    """moto's S3 on loopback. It notes its `requests`, and denies those for which `refuses(name, key)` is true."""
    from moto.server import DomainDispatcherApplication, create_backend_app
    from werkzeug.serving import make_server

    moto = DomainDispatcherApplication(create_backend_app)
    state = SimpleNamespace(requests=[], refuses=None)

    def answer(environ, start_response):
        state.requests.append(request := _s3_request(environ))
        if not (state.refuses and state.refuses(*request)):
            return moto(environ, start_response)
        body = environ["wsgi.input"].read(int(environ.get("CONTENT_LENGTH") or 0))
        if request[0] == "DeleteObjects":  # which S3 refuses key by key, in an answer that says OK
            start_response("200 OK", [("Content-Type", "application/xml")])
            key = re.search(rb"<Key>.*?</Key>", body)[0]
            return [b"<DeleteResult><Error>%s<Code>AccessDenied</Code></Error></DeleteResult>" % key]
        start_response("403 Forbidden", [("Content-Type", "application/xml")])
        return [b"<Error><Code>AccessDenied</Code><Message>Access Denied</Message></Error>"]

    server = make_server("127.0.0.1", 0, answer, threaded=True)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    state.url = f"http://127.0.0.1:{server.port}"
    yield state
    server.shutdown()


@pytest.fixture(scope="session")
def s3_environment(s3_server):
    settings = {"ACCESS_KEY_ID": "test", "SECRET_ACCESS_KEY": "test", "DEFAULT_REGION": "us-east-1"}
    settings |= {"ENDPOINT_URL": s3_server.url, "EC2_METADATA_DISABLED": "true"}
    settings |= dict.fromkeys(["CONFIG_FILE", "SHARED_CREDENTIALS_FILE"], os.devnull)
    return {f"AWS_{name}": value for name, value in settings.items()} | {"no_proxy": "127.0.0.1"}


@pytest.fixture
def s3(s3_server, s3_environment, monkeypatch):
    """A new bucket. `flags` point Beam at it, and the environment points everything else."""
    import boto3

    for name in [name for name in os.environ if name.startswith("AWS_")]:
        monkeypatch.delenv(name)
    for name, value in s3_environment.items():
        monkeypatch.setenv(name, value)
    bucket = boto3.Session().resource("s3", endpoint_url=s3_server.url).create_bucket(Bucket=uuid.uuid4().hex)

    @contextmanager
    def refusing(refuses):
        with monkeypatch.context() as patch:
            patch.setattr(s3_server, "refuses", refuses)
            yield

    return SimpleNamespace(
        url=f"s3://{bucket.name}",
        flags=[f"--s3_endpoint_url={s3_server.url}"],
        refusing=refusing,
        unfinished=lambda: list(bucket.multipart_uploads.all()),
        put=lambda key, content: bucket.put_object(Key=key, Body=content),
        files=lambda prefix="": {
            one.key: one.get()["Body"].read()
            for one in bucket.objects.filter(Prefix=prefix)
            if not one.key.endswith("/")
        },
    )
