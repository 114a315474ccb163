# Each target sets up what it needs, inside this folder.
PYTHON ?= python3
BIN := $(CURDIR)/.venv/bin
UNIX_PORT := $(CURDIR)/.unix-port
CONDA := $(firstword $(foreach tool,micromamba mamba conda,$(shell command -v $(tool))))
export PATH := $(BIN):$(PATH):$(UNIX_PORT)/bin

.PHONY: demo test soak lint unix-port

demo: .venv/core
	$(BIN)/tapper demo

test: .venv/test unix-port
	$(BIN)/pytest -n auto --dist worksteal

soak: .venv/test unix-port
	$(BIN)/pytest -n auto --dist worksteal -m soak

lint: .venv/test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# Without MicroPython's Unix port, sim runs on CPython and the port's own tests skip.
unix-port:
	@command -v micropython >/dev/null \
		|| { [ -n "$(CONDA)" ] && $(CONDA) create -q -y -p $(UNIX_PORT) --override-channels -c conda-forge micropython; } \
		|| echo "MicroPython's Unix port is not on the PATH, and conda-forge could not supply it."

.venv/pyvenv.cfg:
	$(PYTHON) -m venv .venv

.venv/core: pyproject.toml | .venv/pyvenv.cfg
	$(BIN)/python -m pip install -q -e .
	@touch $@

.venv/test: pyproject.toml | .venv/pyvenv.cfg
	$(BIN)/python -m pip install -q -e '.[test]'
	@touch $@
