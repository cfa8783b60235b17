PYTHON ?= python3
BIN := $(CURDIR)/.venv/bin
READY := .venv/.ready

export PATH := $(BIN):$(PATH)
export DO_NOT_TRACK := 1
export DBT_SEND_ANONYMOUS_USAGE_STATS := false

.PHONY: demo test check integration benchmarks pins

$(READY): pyproject.toml requirements-dev.txt
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	test -x $(BIN)/uv || $(BIN)/python -m pip install --quiet uv
	$(BIN)/uv pip install --quiet --python $(BIN)/python -r requirements-dev.txt -e .
	touch $@

# Opens Dagster's UI when run from a terminal, and exits otherwise.
demo: $(READY)
	$(BIN)/lineage demo $$(test -t 0 || echo --no-serve) $(ARGS)

test: $(READY)
	$(BIN)/pytest -q -n 2 --dist loadfile --disable-warnings

check: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

integration: $(READY)
	.ci/install-servers
	$(BIN)/pytest -q -n 2 --dist loadfile --disable-warnings -m integration

benchmarks: $(READY)
	for name in $$(basename -s .py benchmarks/bench_*.py); do $(BIN)/python -m benchmarks.$$name || exit 1; done

pins:
	$(BIN)/uv pip compile --quiet pyproject.toml --extra all --group dev --python-version 3.11 --universal \
		--no-header --no-annotate -o requirements-dev.txt
