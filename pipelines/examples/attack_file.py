"""Attack a large file with a process on each core, and keep the successes.

python attack_file.py reviews.csv model.joblib out/
"""

import json
import sys

import apache_beam as beam

from fgws_pipelines import AttackTexts, LocalRunner, ReadRows

EVERY_CORE = ("--direct_running_mode=multi_processing", "--direct_num_workers=0")


def main(source: str, model: str, out: str, *flags: str) -> None:
    with beam.Pipeline(LocalRunner(), argv=list(flags or EVERY_CORE)) as pipeline:
        attacked = pipeline | ReadRows(source) | AttackTexts(model, "pwws", seed=0)
        successes = attacked | beam.Filter(lambda row: row["outcome"] == "success")
        _ = successes | beam.Map(json.dumps, default=str) | beam.io.WriteToText(f"{out}/attacks", ".jsonl")


if __name__ == "__main__":
    main(*sys.argv[1:])
