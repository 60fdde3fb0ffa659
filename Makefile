PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/pip install --quiet --disable-pip-version-check --constraint constraints.txt

# Compiling every test dependency would take minutes, so those that are imported are compiled then, and kept.
.venv/dev.installed: PIP += --no-compile
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test lint results

# The filter needs no torch, so it is shown before that is installed.
demo: .venv/beam.installed
	$(BIN)/fgws demo --only filter
	$(MAKE) --no-print-directory .venv/torch.installed
	$(BIN)/fgws demo --only sentiment

test: .venv/dev.installed
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadfile --no-loadscope-reorder

lint: .venv/dev.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# The figures of docs/results.md: make results DATA=folder, or one file of them, as in make results-markup.
CACHE ?= $(HOME)/.cache/fgws-bench
STUDIES := memory memory-transformer markup hardening learning harm false-alarms single-words detection-speed speed
GRID_filters := --guard 0=0.01
GRID_word-attacks := --config benchmarks/results/word_attacks.toml

results: $(addprefix results-,filters word-attacks $(STUDIES))

results-%: .venv/dev.installed
	$(BIN)/fgws bench --data $(DATA) $(or $(GRID_$*),--study $*) --cache $(CACHE) --out $(CACHE)/$*
	cp $(CACHE)/$*/$(if $(GRID_$*),results,$*).json benchmarks/results/$(subst -,_,$*).json

.venv/%.installed: setup.cfg constraints.txt | $(BIN)/python
	$(PIP) --editable '.[$*]'
	touch $@

$(BIN)/python:
	$(PYTHON) -m venv .venv
