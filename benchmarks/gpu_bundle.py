"""Pack what a GPU host with no network needs to run the CUDA tests and the `gpu` study, in under 64 MiB.

    python benchmarks/gpu_bundle.py DATA gpu.tar.xz --python-version 3.12
    tar xf gpu.tar.xz && sh gpu-bundle/run.sh OUT          # on the host

The host must be x86-64 Linux with the packages of `ON_THE_HOST`. The others are packed at the versions installed here.
"""

import shutil
import subprocess
import sys
import tarfile
import tempfile
from collections.abc import Iterable
from configparser import ConfigParser
from importlib.metadata import requires, version
from pathlib import Path

import click
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[1]
ON_THE_HOST = (
    *("torch", "transformers", "scikit-learn", "pandas", "pyarrow", "narwhals"),
    *("matplotlib", "jinja2", "rich", "pytest", "hypothesis"),
)
MOST_BYTES = 64 * 2**20
_PLATFORMS = ("manylinux_2_28_x86_64", "manylinux_2_17_x86_64", "manylinux2014_x86_64")
_OTHER_LANGUAGES = (
    "wordfreq/data/*.msgpack.gz",
    "wordfreq/data/jieba*",
    "simplemma/strategies/dictionaries/data/*",
)
_RUN = """#!/bin/sh
# Usage: run.sh OUT [DEVICE]. Both steps run even if the first fails.
out=$(mkdir -p "$1" && cd "$1" && pwd) && cd "$(dirname "$0")" || exit
export PYTHONPATH="$PWD/site" HF_HUB_OFFLINE=1 PYTHONUNBUFFERED=1
timeout 180 "${PYTHON:-python3}" -m pytest -q --import-mode=importlib -k 'gpu or cuda' %s > "$out/tests.log" 2>&1
tests=$?
tail -n 20 "$out/tests.log"
timeout 400 "${PYTHON:-python3}" -m fgws_detect bench --study gpu --data data --device "${2:-cuda}" --cache cache \\
    --out "$out" && cat "$out/gpu.json" && exit $tests
"""


def with_requirements(names: Iterable[str]) -> set[str]:
    """`names`, and all that they need without extras."""
    found, waiting = set(), list(names)
    while waiting:
        if (name := canonicalize_name(waiting.pop())) not in found:
            found.add(name)
            needs = map(Requirement, requires(name) or ())
            waiting += [need.name for need in needs if not need.marker or need.marker.evaluate({"extra": ""})]
    return set(found)


def install(site: Path, python_version: str) -> None:
    """This project and the requirements that the host lacks, with the word lists of English alone."""
    setup = ConfigParser()
    setup.read(ROOT / "setup.cfg", encoding="utf-8")
    needed = [Requirement(line).name for line in setup["options"]["install_requires"].split()]
    missing = with_requirements(needed) - with_requirements(ON_THE_HOST)
    pip = [
        sys.executable,
        "-m",
        "pip",
        "install",
        "--quiet",
        "--no-deps",
        "--no-compile",
        "--target",
        str(site),
    ]
    target = ["--python-version", python_version, *(f"--platform={platform}" for platform in _PLATFORMS)]
    subprocess.run([*pip, *target, *(f"{name}=={version(name)}" for name in sorted(missing))], check=True)
    subprocess.run([*pip, "--upgrade", str(ROOT)], check=True)
    for path in (path for pattern in _OTHER_LANGUAGES for path in site.glob(pattern)):
        if path.name.partition(".")[0].rpartition("_")[2] != "en":
            path.unlink()


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("out", type=click.Path(dir_okay=False, path_type=Path))
@click.option("--python-version", default="3.12", show_default=True, help="That of the host.")
def main(data: Path, out: Path, python_version: str) -> None:
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        shutil.copytree(data / "sst2", folder / "data/sst2")
        shutil.copytree(
            ROOT / "tests", folder / "tests", ignore=shutil.ignore_patterns("__pycache__", "released")
        )
        install(folder / "site", python_version)
        tests = [
            path
            for path in sorted(folder.glob("tests/**/test_*.py"))
            if b"cuda.is_available" in path.read_bytes()
        ]
        (folder / "run.sh").write_text(_RUN % " ".join(str(path.relative_to(folder)) for path in tests))
        with tarfile.open(out, "w:xz", preset=1) as archive:
            archive.add(folder, "gpu-bundle")
    if out.stat().st_size > MOST_BYTES:
        raise click.ClickException(f"{out} is larger than 64 MiB")
    click.echo(f"{out}: {out.stat().st_size / 2**20:.1f} MiB")


if __name__ == "__main__":
    main()
