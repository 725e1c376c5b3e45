PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
# More than the cores, since tests wait for clocks and child processes.
WORKERS ?= $(shell expr $$(getconf _NPROCESSORS_ONLN) + 2)

.PHONY: demo test lint bench docs pictures conformance

demo: $(VENV)/installed
	@$(BIN)/knowngood demo

test: $(VENV)/installed-dev
	$(BIN)/pytest -q -n $(WORKERS) --dist worksteal

lint: $(VENV)/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: $(VENV)/installed
	$(BIN)/python docs/generate.py
	$(BIN)/python docs/schemas.py

pictures: $(VENV)/installed
	$(BIN)/python docs/pictures.py

bench: $(VENV)/installed
	$(BIN)/python benchmarks/speed.py $(PARTS)

conformance: $(VENV)/installed
	$(BIN)/python conformance/run.py $(VENV)/agents $(AGENTS)

$(VENV)/installed: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --disable-pip-version-check --editable .
	@touch $@

$(VENV)/installed-dev: $(VENV)/installed
	$(BIN)/pip install --quiet --disable-pip-version-check --editable '.[dev]'
	@touch $@
