"""The one reader and the one writer behind every command.

options = ReadOptions(text_column="review")
with open_table("in.csv", options) as table, open_writer("out.jsonl", like=table) as out:
    for rows in table.batches(1000):
        out.write({**row.cells, "length": len(row.text)} for row in rows)
"""

import lazy_loader

# The names are listed in __init__.pyi and imported on first use: loading a detector needs only `stores`.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
