"""Send clean, flagged and failed rows to three sets of files.

python route.py 'reviews/*.csv' guard out/
"""

import json
import sys

import apache_beam as beam

from fgws_pipelines import DetectAdversarial, LocalRunner, ReadRows, SplitByVerdict


def main(source: str, detector: str, out: str) -> None:
    with beam.Pipeline(LocalRunner(), argv=[]) as pipeline:
        # trust=True lets the folder open a joblib model. Leave it out for a detector that is not your own.
        verdicts = pipeline | ReadRows(source) | DetectAdversarial(detector, trust=True) | SplitByVerdict()
        for name, rows in verdicts._asdict().items():
            lines = rows | f"Encode {name}" >> beam.Map(json.dumps, default=str)
            _ = lines | f"Write {name}" >> beam.io.WriteToText(f"{out}/{name}", ".jsonl")


if __name__ == "__main__":
    main(*sys.argv[1:])
