PYTHON ?= python3
BIN := .venv/bin
CYCLES := 2000 2004 2008 2012 2016 2020 2024 2028
RACE_CYCLES := 2018 2020 2022 2024 2026 2028
# The matrices are small: more threads only get in each other's way.
export OPENBLAS_NUM_THREADS := 1

.PHONY: run test lint benchmark reproduce

run: .venv/installed
	$(BIN)/forecast run

test: .venv/installed-dev
	@command -v chromium >/dev/null || $(BIN)/playwright install --only-shell chromium \
		|| echo "No Chromium could be had, so the browser tests will be skipped."
	$(BIN)/python -c "from forecast.inference.stan.compiler import get_executable; get_executable('election')"
	$(BIN)/pytest --numprocesses auto --dist loadfile

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

benchmark: .venv/installed-dev
	$(BIN)/python -m benchmarks

# Refits everything in data/ that is fitted, then runs the full-size Stan checks.
reproduce: .venv/installed-dev
	$(BIN)/python -m forecast.averages.history data
	$(BIN)/forecast calibrate $(addprefix --before=,$(CYCLES)) --out data/parameters
	$(BIN)/forecast calibrate --office senate $(addprefix --before=,$(RACE_CYCLES)) --out data/parameters/races
	$(BIN)/forecast study unskew-effects
	cp _studies/unskew-effects/*.csv data/unskew/
	$(BIN)/forecast backtest $(addprefix --days-out=,0 30 60 120 300 600) $(addprefix --unskew=,carryover wdc ddc) \
		--json data/backtest.json
	$(BIN)/forecast backtest --office senate --office governor $(addprefix --days-out=,0 60 170) \
		--json data/race_backtest.json
	$(BIN)/pytest -m full

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml package-lock.json hatch_build.py | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/installed-dev: pyproject.toml package-lock.json hatch_build.py | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
	touch .venv/installed $@
