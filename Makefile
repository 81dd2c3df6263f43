PYTHON ?= python3
OUT ?= out
BIN := .venv/bin
READY := .venv/ready

.PHONY: hls test lint bench setup

hls: $(READY)
	$(BIN)/qtrigger build anomaly --out "$(OUT)"

test: $(READY)
	$(BIN)/pytest -n 2 --dist loadgroup

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .

bench: $(READY)
	$(BIN)/python benchmarks/run.py $(ONLY)

setup: $(READY)

$(READY): requirements.lock pyproject.toml
	@$(PYTHON) -c 'import sys; (3, 11) <= sys.version_info[:2] <= (3, 13) or sys.exit("error: qtrigger needs Python 3.11 to 3.13; this is %d.%d. Name another: make PYTHON=python3.11" % sys.version_info[:2])'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --progress-bar off --no-deps -r requirements.lock
	$(BIN)/pip install --quiet --no-deps --no-build-isolation -e .
	touch $@
