PYTHON ?= python3
BIN := .venv/bin
PORT ?= 8000
# The demo keeps its state in the checkout, apart from any real site on this machine.
RISKBOARD_DATA ?= $(CURDIR)/data

.PHONY: install demo test lint bench wheel lock

install: .venv/installed

.venv/installed: pyproject.toml requirements.lock
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet uv==0.14.0
	$(BIN)/uv pip install --quiet --python $(BIN)/python --compile-bytecode -r requirements.lock
	$(BIN)/uv pip install --quiet --python $(BIN)/python --no-deps --editable .
	touch $@

demo: install
	RISKBOARD_DATA="$(RISKBOARD_DATA)" $(BIN)/riskboard demo --port $(PORT)

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

test: lint
	$(BIN)/pytest $(ARGS)
	$(BIN)/python -m tests.on_servers $(ARGS)

bench: install
	$(BIN)/python -m benchmarks $(ONLY)

wheel: install
	$(BIN)/uv build --wheel

lock: install
	$(BIN)/uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate \
		--group dev pyproject.toml --output-file requirements.lock
