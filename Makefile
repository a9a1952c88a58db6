PYTHON ?= python3
VENV := .venv
PINS := -c constraints.txt
BIN := $(VENV)/bin

.PHONY: setup demo test test-slow lint format bench docs soak tools

setup: $(VENV)/ready

$(VENV)/ready: pyproject.toml constraints.txt
	test -x $(BIN)/uv || { $(PYTHON) -m venv $(VENV) && $(BIN)/pip install -q $(PINS) uv; }
	$(BIN)/uv pip install -q --compile-bytecode --python $(BIN)/python $(PINS) -e '.[dev]'
	touch $@

demo: setup
	$(BIN)/zero demo

test: setup
	$(BIN)/pytest -q -n 4 --dist worksteal -m "not slow" $(ARGS)

test-slow: setup
	$(BIN)/pytest -q -n 3 --dist worksteal -m slow $(ARGS)

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/python .ci/imports.py

format: setup
	$(BIN)/ruff format -q .
	$(BIN)/ruff check -q --fix .

bench: setup
	$(BIN)/python -m benchmarks $(ARGS)

docs: setup
	$(BIN)/python docs/generate.py

soak: setup
	ZERO_SOAK_KILLS=1000 $(BIN)/pytest -q -n 2 tests/soak

# The outside programs that some tests drive. Without them those tests skip.
tools:
	npm install --prefix .tools --no-package-lock --no-audit --no-fund --silent $$(grep -v '^#' tests/tools.txt)
	test -d .tools/conda || micromamba create -qy -p $(CURDIR)/.tools/conda -c conda-forge $$(grep -v '^#' tests/conda-tools.txt)
