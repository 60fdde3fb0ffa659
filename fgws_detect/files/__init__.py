"""The one reader and the one writer behind every command.

options = ReadOptions(text_column="review")
with open_table("in.csv", options) as table, open_writer("out.jsonl", like=table) as out:
    for rows in table.batches(1000):
        out.write({**row.cells, "length": len(row.text)} for row in rows)
"""

from .reader import Table, open_table
from .records import ReadOptions, Row, WriteOptions
from .sample import Sample, read_texts
from .writer import Writer, open_writer

__all__ = [
    "ReadOptions",
    "Row",
    "Sample",
    "Table",
    "WriteOptions",
    "Writer",
    "open_table",
    "open_writer",
    "read_texts",
]
