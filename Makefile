# The tests need dbt, which does not yet install on a later Python than the one in .python-version.
PYTHON ?= $(shell command -v python$$(cat .python-version) || echo python3)
BIN := .venv/bin
# Each worker and subprocess would otherwise compile its libraries anew.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test pytest lint zetasql test-slow bench format install programs

demo: .venv/product
	$(BIN)/martlet demo martlet-demo

test:
	$(MAKE) -j 3 lint pytest

# The workers plan thousands of small queries, an eighth faster with jemalloc. Programs that they start go without.
pytest: programs zetasql install
	LD_PRELOAD=libjemalloc.so.2 $(BIN)/pytest -q -n auto --dist loadscope --no-loadscope-reorder

lint: install
	$(BIN)/ruff format --check .
	$(BIN)/ruff check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Its first query compiles it, which is better done beside pip and the linters than while tests wait.
# pip may be reinstalling Martlet just then.
zetasql: .venv/zetasql
	PYTHONPATH=src $(BIN)/python -c "from tests.rig import zeta; zeta.query('SELECT 1')"

test-slow: install programs
	$(BIN)/pytest -q -m slow

bench: install
	$(BIN)/python -m benchmarks

format: install
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .

install: .venv/development

programs:
	tests/install-programs.sh

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/product: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install --quiet --constraint constraints.txt --editable .
	touch $@

.venv/zetasql: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install --quiet --no-compile --constraint constraints.txt --editable . zetasql
	touch $@ .venv/product

.venv/development: .venv/zetasql
	$(BIN)/pip install --quiet --no-compile --constraint constraints.txt --editable '.[alerts,avro,serve]' --group dev
	touch $@
