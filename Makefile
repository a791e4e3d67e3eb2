PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python
DEMO := outputs/demo

.PHONY: demo test

demo: .venv/base-installed
	$(BIN)/python inference_cascade.py --task_id sample_arc --output_path $(DEMO)/sample_arc.jsonl
	$(BIN)/python inference_cascade.py --task_id sample_arc --task_split noise --output_path $(DEMO)/noise_sample_arc.jsonl
	$(BIN)/python evaluate.py --input_path $(DEMO)/sample_arc.jsonl
	$(BIN)/python influence_rate.py --input_path $(DEMO)/noise_sample_arc.jsonl --target_path $(DEMO)/sample_arc.jsonl

test: .venv/all-installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/pytest

$(BIN)/uv:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Python 3.11 or newer is needed: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --disable-pip-version-check uv

# The base install at the tested versions: requirements.txt pins them, and adds nothing.
.venv/base-installed: pyproject.toml requirements.txt | $(BIN)/uv
	@echo "Installing into .venv. The first time downloads PyTorch, which is several GB on Linux."
	grep == requirements.txt > .venv/pins.txt
	$(INSTALL) --constraint .venv/pins.txt --editable .
	@touch $@

.venv/all-installed: pyproject.toml requirements.txt | $(BIN)/uv
	$(INSTALL) --requirement requirements.txt --editable '.[dev]'
	@touch $@
