PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin
UV = $(BIN)/uv
LOWEST = $(VENV)/lowest
INSTALL = $(UV) pip install --quiet --python $(BIN)/python -c requirements.lock
# What `make test-system` runs and `make test` leaves out: real processes, and the files that run the most whole studies.
SLOW = $(shell cat tests/slow.txt)
export DAGSTER_DISABLE_TELEMETRY = 1
# uv leaves each module to be compiled at its first use. With this set, every process would compile them all again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: install demo test test-system test-lowest lint bench lock

install: $(VENV)/installed

# uv installs in seconds what takes pip minutes, so pip only fetches uv.
$(UV):
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet -c requirements.lock uv

$(VENV)/installed: requirements.lock pyproject.toml | $(UV)
	$(INSTALL) -e '.[dev,dask,h5ad,postgres]'
	touch $@ $(VENV)/installed-without-extras

$(VENV)/installed-without-extras: requirements.lock pyproject.toml | $(UV)
	$(INSTALL) -e .
	touch $@

demo: $(VENV)/installed-without-extras
	$(BIN)/oncostrata demo $(ARGS)

test: install
	$(BIN)/pytest -n 2 --dist loadfile $(addprefix --ignore=,$(SLOW)) $(ARGS)

test-system: install
	$(BIN)/pytest -n 2 --dist loadfile $(SLOW) $(ARGS)

# Each dependency at its lower bound, and what those need in turn at its newest, as an old environment may have them.
# The tests' own tools keep their locked versions. The tests in tests/quick.txt use every dependency between them.
# An old library may well use what a new one deprecates.
test-lowest: install
	$(UV) venv --quiet --clear --python $(BIN)/python $(LOWEST)
	$(UV) pip install --quiet --python $(LOWEST) --resolution lowest-direct -e '.[dask,h5ad,postgres]' \
		$$(grep -E '^(pytest|hypothesis|duckdb)==' requirements.lock)
	NUMBA_CACHE_DIR=$(abspath $(LOWEST))/kernels $(LOWEST)/bin/pytest -W ignore::DeprecationWarning @tests/quick.txt $(ARGS)

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: install
	for name in tutorial growth rma counts cox cox_scaling ridge prognosis accuracy verdict two_stage commands; do \
		$(BIN)/python -m benchmarks.$$name $(ARGS) || exit 1; done

lock: | $(UV)
	$(UV) pip compile --quiet --python $(BIN)/python --upgrade --all-extras --no-header --no-annotate \
		pyproject.toml -o requirements.lock
