"""The programs of every release's manual still run, and print what they promised."""

import json
import re
import shutil
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from released_models import FIXTURES, RELEASES, review_model

from fgws_detect import AdversarialDetector, FGWSDetector

PROGRAMS = {  # each source once, under the first release that had it
    path.read_bytes(): (release, path.name)
    for release in reversed(RELEASES)
    for path in sorted((FIXTURES / release / "programs").iterdir())
}.values()
# These have a test of their own. Any other program must promise some output.
NEED_INPUTS = {
    "attack_file.txt",
    "attacks.txt",
    "beam.txt",
    "extending.txt",
    "flagged.yaml",
    "providers.yaml",
    "route.txt",
}

pytestmark = pytest.mark.usefixtures("job_folder")


def in_each_release(name):
    releases = [release for release, one in PROGRAMS if one == name]
    assert releases
    return pytest.mark.parametrize("release", releases)


def run_program(release, name, **names):
    source = (FIXTURES / release / "programs" / name).read_text(encoding="utf-8")
    exec(compile(source, name, "exec"), names)
    return names, re.findall(r"^print\(.*\)  # (.*)", source, re.M)


@pytest.fixture
def bundled_guard(job_folder, review_sample):
    FGWSDetector(review_model).fit(review_sample.texts[:40]).save("guard", bundle_model=True)


@pytest.mark.parametrize(("release", "name"), sorted(one for one in PROGRAMS if one[1] not in NEED_INPUTS))
def test_a_program_prints_what_it_promised(release, name, capsys):
    names, promised = run_program(release, name)
    if name == "README.txt":
        report = json.loads((FIXTURES / release / "interface.json").read_bytes())["report"]
        assert set(report) <= set(names["detector"].report_)
    assert promised
    assert set(promised) <= set(capsys.readouterr().out.splitlines())


@in_each_release("attacks.txt")
def test_the_attack(release, review_sample, capsys):
    run_program(release, "attacks.txt", model=review_model, texts=review_sample.texts[120:160], labels=None)
    assert "Edit(" in capsys.readouterr().out


@pytest.mark.parametrize("release", ["ef7be17"])  # the changelog has the upgrade from 4cff8d3's paths
def test_the_signal_and_the_recipe(release, review_sample):
    names, _ = run_program(release, "extending.txt")
    detector = AdversarialDetector(review_model, signals=["margin", "suspects", names["Shouting"]()])
    quiet, loud = detector.fit(review_sample.texts[120:]).score_samples(["A good film", "A GOOD FILM"])
    assert loud > quiet


@in_each_release("beam.txt")
def test_the_pipeline(release, bundled_guard):
    Path("exports").mkdir()
    shutil.copy("rows.csv", "exports")
    assert "flagged" in run_program(release, "beam.txt")[0]


@in_each_release("route.txt")
def test_the_routing_job(release, bundled_guard):
    run_program(release, "route.txt")[0]["main"]("rows.csv", "guard", "routed")
    assert b"A dull film." in b"".join(path.read_bytes() for path in Path("routed").iterdir())


@in_each_release("attack_file.txt")
def test_the_attack_job(release):
    main = run_program(release, "attack_file.txt")[0]["main"]
    main("rows.csv", "model.joblib", "attacked", "--direct_num_workers=1")
    assert list(Path("attacked").glob("attacks*.jsonl"))


@in_each_release("flagged.yaml")
def test_the_yaml_job(release):
    from apache_beam.yaml import main

    honest, disguised = "See you at six", "Cl4im y0ur fr33 c4sh pr1ze n0w"
    pq.write_table(pa.table({"text": [honest, disguised]}), "rows.parquet")
    guard = str(FIXTURES / release / "saved/bundled")
    variables = {"input": "rows.parquet", "detector": guard, "trust": True, "out": "flagged"}
    pipeline = FIXTURES / release / "programs/flagged.yaml"
    main.run(
        [
            f"--yaml_pipeline_file={pipeline}",
            f"--jinja_variables={json.dumps(variables)}",
            "--runner=FnApiRunner",
        ]
    )
    assert pq.read_table(list(Path().glob("flagged*")))["text"].to_pylist() == [disguised]
