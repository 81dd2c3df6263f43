PYTHON ?= python3
OUT ?= out
TOOL ?= yosys
BIN := .venv/bin
READY := .venv/ready

.PHONY: hls menu synth test lint bench setup

hls: $(READY)
	$(BIN)/qtrigger build anomaly --out "$(OUT)"

menu: $(READY)
	@test -e "$(OUT)/qae-wide/trigger.json" || $(BIN)/qtrigger build anomaly --model qae-wide --out "$(OUT)"
	$(BIN)/qtrigger menu tune examples/menu.yaml --trigger anomaly="$(OUT)/qae-wide" --confidence 0.99 --out "$(OUT)/menu"

synth: $(READY)
	@test -e "$(OUT)/report.json" || $(MAKE) hls
	@for record in "$(OUT)"/*/trigger.json; do $(BIN)/qtrigger synth "$${record%/*}" --tool $(TOOL) || exit; done

test: $(READY)
	$(BIN)/pytest -n 2 --dist worksteal

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .

bench: $(READY)
	$(BIN)/python benchmarks/run.py $(ONLY)

setup: $(READY)

$(READY): requirements.lock pyproject.toml
	@$(PYTHON) -c 'import sys; (3, 11) <= sys.version_info[:2] <= (3, 13) or sys.exit("error: qtrigger needs Python 3.11 to 3.13; this is %d.%d. Name another: make PYTHON=python3.11" % sys.version_info[:2])'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --no-deps -r requirements.lock
	$(BIN)/pip install --quiet --no-deps --no-build-isolation -e .
	touch $@
