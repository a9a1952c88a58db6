PYTHON ?= python3
BIN := .venv/bin

.PHONY: setup demo test lint format bench docs soak tools

setup: .venv/ready

.venv/ready: pyproject.toml constraints.txt
	test -x $(BIN)/uv || { $(PYTHON) -m venv .venv && $(BIN)/pip install -q -c constraints.txt uv; }
	$(BIN)/uv pip install -q --compile-bytecode --python $(BIN)/python -c constraints.txt -e '.[dev]'
	touch $@

demo: setup
	$(BIN)/zero demo

test: setup
	$(BIN)/pytest -q -n 4 --dist worksteal $(ARGS)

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
