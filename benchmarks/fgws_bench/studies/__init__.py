"""One module a published table: `python -m fgws_bench.studies.NAME --help`."""
