PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python
# Three keep two cores busy while a test waits, and fit in memory though each may start vLLM.
PYTEST := $(BIN)/pytest --numprocesses 3

.PHONY: demo lint quick test

# On the CPU, since a GPU whose driver is too old for PyTorch would stop it.
demo: .venv/base-installed
	$(BIN)/python sweep.py --preset demo --device cpu --output_dir outputs/demo

lint: .venv/all-installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

quick: lint
	QUICK_TESTS=1 $(PYTEST) --dist loadfile -m "not slow"

test: lint
	$(PYTEST) --dist worksteal

$(BIN)/uv:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Python 3.11 or newer is needed: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --disable-pip-version-check uv

# The base install and speech, at the tested versions: requirements.txt pins them, and adds nothing.
.venv/base-installed: pyproject.toml requirements.txt | $(BIN)/uv
	@echo "Installing into .venv. The first time downloads PyTorch, which is several GB on Linux."
	grep == requirements.txt > .venv/pins.txt
	$(INSTALL) --constraint .venv/pins.txt --editable '.[speech]'
	@touch $@

.venv/all-installed: pyproject.toml requirements.txt | $(BIN)/uv
	$(INSTALL) --requirement requirements.txt --editable '.[dev]'
	@touch $@
