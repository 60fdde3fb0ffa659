PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/pip install --quiet --disable-pip-version-check --constraint constraints.txt

# Compiling every test dependency would take minutes, so those that are imported are compiled then, and kept.
.venv/dev.installed: PIP += --no-compile
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test lint

# The filter needs no torch, so it is shown before that is installed.
demo: .venv/beam.installed
	$(BIN)/fgws demo --only filter
	$(MAKE) --no-print-directory .venv/torch.installed
	$(BIN)/fgws demo --only sentiment

test: .venv/dev.installed
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadfile

lint: .venv/dev.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

.venv/%.installed: setup.cfg constraints.txt | $(BIN)/python
	$(PIP) --editable '.[$*]'
	touch $@

$(BIN)/python:
	$(PYTHON) -m venv .venv
