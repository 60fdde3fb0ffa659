import json
import runpy
from pathlib import Path

import apache_beam as beam
import pytest
from apache_beam.testing.util import assert_that, equal_to

from fgws_attacks import attack
from fgws_detect.errors import InputError
from fgws_pipelines import AttackTexts, LocalRunner


def local():
    return beam.Pipeline(LocalRunner(), argv=[])


def test_the_example_finds_the_successes_that_attack_finds(guard, tmp_path):
    texts = guard.texts[:30]
    (tmp_path / "in.txt").write_text("\n".join(texts), encoding="utf-8")
    example = runpy.run_path(str(Path(__file__).parents[2] / "pipelines/examples/attack_file.py"))
    example["main"](str(tmp_path / "in.txt"), guard.model, str(tmp_path), "--direct_num_workers=1")
    rows = [json.loads(line) for path in tmp_path.glob("attacks*") for line in path.read_text().splitlines()]
    wanted = {
        result.original: result.text for result in attack(guard.model, texts) if result.outcome == "success"
    }
    assert wanted
    assert {row["original"]: row["text"] for row in rows} == wanted


def test_a_random_attack_does_not_depend_on_the_batches(guard):
    with local() as pipeline:
        keyed = pipeline | beam.Create(list(enumerate(guard.texts[:20])))
        runs = [keyed | str(size) >> AttackTexts(guard.model, "random", batch_size=size) for size in (3, 20)]
        same = runs | beam.CoGroupByKey() | beam.MapTuple(lambda _, results: results[0] == results[1])
        assert_that(same, equal_to([True] * 20))


def test_a_bad_row_is_skipped_alone(guard):
    good = {"id": 0, "text": guard.texts[0], "label": guard.labels[0]}
    rows = [good, good | {"id": 1, "label": "lukewarm"}, good | {"id": 2, "text": None}]
    with local() as pipeline:
        attacked = pipeline | beam.Create(rows) | AttackTexts(guard.model)
        reasons = attacked | beam.Map(lambda row: (row["id"], row["reason"] and row["reason"][:13]))
        assert_that(reasons, equal_to([(0, None), (1, "unknown label"), (2, "the text is m")]))


def test_an_unknown_recipe_is_refused_before_the_job_starts(guard):
    with pytest.raises(InputError, match="nonesuch"):
        AttackTexts(guard.model, "nonesuch")
