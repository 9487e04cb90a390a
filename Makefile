PYTHON ?= python3
SPEC ?= FrozenLake8x8-v1
BOARD ?= icebreaker

BIN := .venv/bin
READY := .venv/ready
PEERS := .venv/peers
SB3 := .venv/sb3
INSTALL := $(BIN)/pip install --disable-pip-version-check --constraint constraints.txt --editable
PYTEST := $(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadgroup
# Recipes read these from the environment, so that the shell never parses a user's file name.
override SPEC := $(value SPEC)
export SPEC BOARD NAMES

.PHONY: demo test peers test-slow test-thorough sim bitstream bandit lint docs bench results tables stale constraints clean

demo: $(READY)
	$(BIN)/rlfabric run "$$SPEC" --board "$$BOARD"

test: $(READY)
	$(PYTEST) -m 'not slow and not thorough'

peers: $(PEERS)

test-slow: $(PEERS)
	$(PYTEST) -m 'slow and not thorough'

test-thorough: $(SB3)
	$(PYTEST) -m thorough

sim: $(READY)
	$(PYTEST) -m 'verilator or icarus'

bitstream: $(READY)
	$(BIN)/rlfabric build "$$SPEC" --board "$$BOARD"

bandit: $(READY)
	$(BIN)/rlfabric bandit --arms 4,16,64,256,1024 --rule tug-of-war,thompson --runs 100

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

docs: $(READY)
	$(BIN)/mkdocs build

# Threads that scoring leaves spinning would count as the CPU time of the next run.
bench: $(PEERS)
	OPENBLAS_NUM_THREADS=1 $(BIN)/python -m benchmarks.speed
	$(BIN)/python -m benchmarks.chip8 speed

results: $(PEERS)
	$(BIN)/python -m benchmarks.learning
	OPENBLAS_NUM_THREADS=1 $(BIN)/python -m benchmarks.defaults
	$(BIN)/python -m benchmarks.merging
	$(BIN)/python -m benchmarks.populations
	$(BIN)/python -m benchmarks.readback
	$(BIN)/python -m benchmarks.builds
	$(BIN)/python -m benchmarks.full_chip
	$(BIN)/python -m benchmarks.actor_critics
	$(BIN)/python -m benchmarks.deep
	$(BIN)/python -m benchmarks.activations
	$(BIN)/python -m benchmarks.roles
	$(BIN)/python -m benchmarks.dynamics
	$(BIN)/python -m benchmarks.robots
	$(BIN)/python -m benchmarks.grpo
	$(BIN)/python -m benchmarks.arcade
	$(BIN)/python -m benchmarks.arms
	$(BIN)/python -m benchmarks.families
	$(BIN)/python -m benchmarks.pairs
	$(BIN)/python -m benchmarks.bandits
	$(BIN)/python -m benchmarks.lattices
	$(BIN)/python -m benchmarks.netlists
	$(BIN)/python -m benchmarks.deployment
	$(BIN)/python -m benchmarks.onnx_policies
	$(BIN)/python -m benchmarks.litex_soc
	$(BIN)/python -m benchmarks.channel_reward
	$(BIN)/python -m benchmarks.scaling
	$(MAKE) tables

tables: $(READY)
	$(BIN)/python -m benchmarks.tables

# NAMES chooses among the records, as in `make stale NAMES='tabular *@icebreaker'`.
stale: $(READY)
	set -f; $(BIN)/python -m benchmarks.stale $$NAMES

# Records the versions that are installed now as the ones to install. Use the oldest Python that must
# work, such as Debian 12's 3.11.2, since a later one may take versions that need it.
constraints:
	$(BIN)/pip freeze --exclude-editable | sed 's/+cpu$$//' > constraints.txt

clean:
	rm -rf build dist .venv

$(READY): pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("rlfabric needs Python 3.11 or later: try make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	$(INSTALL) '.[dev]'
	touch $@

$(PEERS): $(READY)
	$(INSTALL) '.[dev,peers]'
	touch $@

$(SB3): $(PEERS)
	$(INSTALL) '.[dev,peers,sb3]'
	touch $@
