PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: demo test test-bounds lint bench

demo: $(VENV)/.core
	$(BIN)/wayshift demo

test: $(VENV)/.dev
	$(BIN)/pytest -n auto

test-bounds: $(VENV)/.dev
	NUMBA_BOUNDSCHECK=1 $(BIN)/pytest -n auto

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# make bench [DATA=folder of real inputs] [ROWS="names of tables"]
bench: .venv-bench/.peers
	.venv-bench/bin/python benchmarks/run_all.py $(ROWS) $(if $(DATA),--data "$(DATA)")

.venv-bench/.peers: pyproject.toml benchmarks/peers.txt
	$(PYTHON) -m venv .venv-bench
	.venv-bench/bin/pip install --quiet --editable ".[osm,gym]" --requirement benchmarks/peers.txt
	touch $@

$(VENV)/.core: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --editable .
	touch $@

$(VENV)/.dev: $(VENV)/.core
	$(BIN)/pip install --quiet --editable ".[dev]"
	touch $@
