PYTHON ?= python3.11
BIN := .venv/bin

.PHONY: install demo test lint constraints

install: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt uv
	$(BIN)/uv pip install --quiet --python $(BIN)/python --compile-bytecode \
		--constraint constraints.txt --editable . --group dev
	touch $@

demo: install
	$(BIN)/lookalike demo

test: install
	$(BIN)/pytest

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Pins again after a change to pyproject.toml; pins that still fit are kept.
constraints:
	echo uv | $(BIN)/uv pip compile --quiet --python $(BIN)/python pyproject.toml - --group dev \
		--no-header --no-annotate --output-file constraints.txt
