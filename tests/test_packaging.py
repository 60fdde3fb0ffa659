import json
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PACKAGES = ["fgws_detect", "attacks/fgws_attacks", "pipelines/fgws_pipelines", "benchmarks/fgws_bench"]
WITHOUT_EXTRAS = """
import sys
sys.modules.update(dict.fromkeys(["transformers", "apache_beam", "rjieba", "matplotlib"]))

class NoTorch:
    def find_spec(self, name, *_):
        if name == "torch":
            raise ModuleNotFoundError(name=name)

sys.meta_path.insert(0, NoTorch())
import fgws_detect.cli.main as cli
assert "installed" in cli.__file__
cli.main()
"""


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """The wheel, built from a copy of the source and unpacked."""
    source, folder = tmp_path_factory.mktemp("source"), tmp_path_factory.mktemp("installed")
    for name in PACKAGES:
        shutil.copytree(ROOT / name, source / name)
    for name in ("setup.cfg", "pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, source)
    subprocess.run(
        [sys.executable, "-m", "build", "--wheel", "--no-isolation", source], check=True, capture_output=True
    )
    with zipfile.ZipFile(next(source.glob("dist/*.whl"))) as wheel:
        wheel.extractall(folder)
    return folder


def test_the_wheel_has_every_file(installed):
    for package in (ROOT / name for name in PACKAGES):
        files = [path for path in package.rglob("*") if path.is_file() and "__pycache__" not in path.parts]
        assert [path for path in files if not (installed / path.relative_to(package.parent)).exists()] == []


def test_the_wheel_does_the_main_job_without_extras(installed, review_file, review_model_file, tmp_path):
    def fgws(*arguments):
        command = [sys.executable, "-c", WITHOUT_EXTRAS, *arguments]
        return subprocess.run(
            command,
            cwd=tmp_path,
            env=os.environ | {"PYTHONPATH": str(installed)},
            capture_output=True,
            text=True,
        )

    made = fgws(
        "calibrate", review_file, "--model", review_model_file, "--out", "guard", "--max-seconds", "1"
    )
    assert made.returncode == 0, made.stderr
    rows = fgws("detect", review_file, "--detector", "guard", "--trust", "--out", "-").stdout.splitlines()
    assert len(rows) == 360
    assert {json.loads(row)["fgws_flag"] for row in rows} == {True, False}
    for arguments, extra in (
        (["demo"], "torch"),
        (["beam", review_file, "--detector", "guard", "--out", "x"], "beam"),
    ):
        assert f"install the '{extra}' extra" in fgws(*arguments).stderr.splitlines()[-1]


def test_importing_and_help_load_nothing_heavy():
    code = (
        "import sys, fgws_detect, fgws_attacks, fgws_pipelines, fgws_bench; from fgws_detect.cli.main import main;"
        "main(['--help'], standalone_mode=False);"
        "print({'torch', 'sklearn', 'numpy', 'apache_beam', 'pyarrow', 'pydantic'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).splitlines()[-1] == "set()"
