PYTHON ?= python3
BIN := .venv/bin
OPTIONS ?= --durations 40

.PHONY: demo toolchains test test-fast coverage fuzz lint docs bench lock release

demo: .venv/installed
	$(BIN)/depone demo

# The tests that need these are skipped without them.
toolchains:
	npm ci --prefix tests/toolchains --ignore-scripts --no-audit --no-fund

# Each command that a test starts would compile the package again where Python may not write bytecode.
test: .venv/installed
	$(BIN)/python -m compileall -q src
	PATH="$$PATH:$(CURDIR)/.tools/go/bin" $(BIN)/python -m pytest -n 3 --dist worksteal $(OPTIONS)

# tests/fast.py leaves out each test at the moment when it would start a process.
test-fast: .venv/installed
	$(BIN)/python -m pytest --fast -q -rfE

coverage: export DEPONE_COVERAGE = $(CURDIR)/build/coverage/data
coverage: .venv/installed
	rm -rf build/coverage
	COVERAGE_PROCESS_START=$(CURDIR)/pyproject.toml $(MAKE) test OPTIONS=--junitxml=build/coverage/junit.xml
	$(BIN)/coverage combine --quiet
	$(BIN)/coverage report

fuzz: .venv/installed
	$(BIN)/depone verify fuzz

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: .venv/installed
	$(BIN)/python scripts/reference.py

translations: .venv/installed
	$(BIN)/python scripts/translations.py

bench: .venv/installed
	$(BIN)/python benchmarks/check.py
	$(BIN)/python benchmarks/pull.py
	$(BIN)/python benchmarks/server.py
	$(BIN)/python benchmarks/guard.py
	$(BIN)/python benchmarks/agents.py
	$(BIN)/python benchmarks/race.py
	$(BIN)/python benchmarks/scale.py
	$(BIN)/python benchmarks/tenfold.py

release:
	$(PYTHON) scripts/release.py

lock:
	uv pip compile pyproject.toml --extra all --group dev --universal --python-version 3.11 \
		--no-header --no-annotate --quiet --output-file requirements.lock

.venv/installed: pyproject.toml requirements.lock
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --requirement requirements.lock --editable .
	touch $@
