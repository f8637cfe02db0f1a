PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin
export DO_NOT_TRACK := 1

.PHONY: install install-spark demo test test-slow lint bench-accuracy bench bench-builds bench-spark

install: .venv/installed

.venv/installed: pyproject.toml constraints.txt .python-version
	@$(PYTHON) -c '' 2>/dev/null || { echo "Persuadable needs Python $$(cat .python-version), but \
	$(PYTHON) does not run. Install it, or name it: make PYTHON=path/to/python" >&2; exit 1; }
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@

install-spark: .venv/installed-spark

.venv/installed-spark: .venv/installed
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[spark]'
	touch $@

demo: install
	$(BIN)/dbt build --quiet

test: install
	$(BIN)/pytest --numprocesses 2 --dist loadfile

test-slow: install-spark
	$(BIN)/pytest --numprocesses 2 --dist loadfile $(or $(TESTS),tests/slow)

lint: install-spark
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	UPLIFT_DATABASE=:memory: $(BIN)/sqlfluff lint models analyses tests

# The peers live apart, because their requirements are not ours.
.venv-peers/installed: benchmarks/peers.txt
	$(PYTHON) -m venv .venv-peers
	.venv-peers/bin/pip install --quiet --requirement benchmarks/peers.txt
	touch $@

bench-accuracy: install .venv-peers/installed
	$(BIN)/python benchmarks/accuracy.py $(JOBS)

# The first release, which small builds are compared with.
build/released/.venv/installed:
	mkdir -p build/released
	git archive ac57d94 | tar -x -C build/released
	$(MAKE) -C build/released install

bench: install .venv-peers/installed build/released/.venv/installed
	$(BIN)/python benchmarks/speed.py $(JOBS)

bench-builds: install
	$(BIN)/python benchmarks/builds.py $(JOBS)

bench-spark: install-spark
	$(BIN)/python benchmarks/on_spark.py $(JOBS)
