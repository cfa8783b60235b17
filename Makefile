PYTHON ?= python3
BIN := $(CURDIR)/.venv/bin
READY := .venv/.ready
NODE_READY := explorer/node_modules/.ready

export PATH := $(BIN):$(PATH)
export DO_NOT_TRACK := 1
export DBT_SEND_ANONYMOUS_USAGE_STATS := false
# The tests start many processes, and with this set each would compile Dagster and dbt again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo deployment explorer test check integration installs benchmarks pins

$(READY): pyproject.toml requirements-dev.txt
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	test -x $(BIN)/uv || $(BIN)/python -m pip install --quiet uv
	LINEAGE_SKIP_EXPLORER=1 $(BIN)/uv pip install --quiet --python $(BIN)/python -r requirements-dev.txt -e .
	touch $@

$(NODE_READY): explorer/package-lock.json
	cd explorer && npm ci --silent --ignore-scripts
	touch $@

explorer:
	$(PYTHON) explorer/build.py

# Opens Dagster's UI when run from a terminal, and exits otherwise.
demo: $(READY)
	@$(BIN)/python explorer/build.py || echo 'The demo goes on without the explorer.' >&2
	$(BIN)/lineage demo $$(test -t 0 || echo --no-serve) $(ARGS)

deployment: $(READY)
	@$(BIN)/python explorer/build.py || echo 'The deployment goes on without the explorer.' >&2
	exec $(BIN)/python -m deploy $(ARGS)

test: $(READY)
	$(BIN)/pytest -q -n 2 --dist loadfile --disable-warnings
	if command -v npm >/dev/null; then $(MAKE) -s $(NODE_READY) && npm --prefix explorer test --silent; \
	else echo "The explorer's tests need Node.js, and were not run." >&2; fi

check: $(READY) $(NODE_READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	npm --prefix explorer run check --silent

integration: $(READY) explorer
	.ci/install-servers
	$(BIN)/pytest -q -n 2 --dist loadfile --disable-warnings -m integration

# From a wheel and from git, on two Pythons and at the lower bounds, with each extra.
installs: $(READY)
	.ci/install-servers
	EVERY_INSTALL=1 $(BIN)/pytest -q --disable-warnings -m integration tests/install

benchmarks: $(READY) explorer
	for name in $$(basename -s .py benchmarks/bench_*.py); do $(BIN)/python -m benchmarks.$$name || exit 1; done

pins:
	$(BIN)/uv pip compile --quiet pyproject.toml --extra all --group dev --python-version 3.11 --universal \
		--no-header --no-annotate -o requirements-dev.txt
