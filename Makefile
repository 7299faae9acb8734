PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
BUILD_INPUTS := pyproject.toml setup.py $(wildcard wopt_ext/*.pyx wopt_ext/kernels/*)

.PHONY: demo test lint bench clean

demo: $(VENV)/installed
	$(BIN)/wopt run configs/nilc.yaml

test: $(VENV)/installed-dev
	$(BIN)/python -m pytest

lint: $(VENV)/installed-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy

# DATA is a folder with level1.set, level2.set, training.set and test.set.
DATA ?= jung-images
bench: $(VENV)/installed-dev
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable ".[bench]"
	$(BIN)/python benchmarks/everything.py
	$(BIN)/python benchmarks/archive.py
	$(BIN)/python benchmarks/nilc.py $(DATA)
	$(BIN)/python benchmarks/learners.py $(DATA)
	$(BIN)/python benchmarks/train.py $(DATA)

$(VENV)/installed-dev: EXTRAS := [dev,nets,cluster]
$(VENV)/installed $(VENV)/installed-dev: $(BUILD_INPUTS)
	test -x $(BIN)/python || $(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable ".$(EXTRAS)"
	$(BIN)/python -m compileall -q wopt
	touch $(VENV)/installed $@

clean:
	rm -rf $(VENV) build wopt.egg-info wopt_ext/*.c wopt_ext/*.so
