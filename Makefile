PYTHON ?= python3
# One of CLIMADA's dependencies does not build on the project's own Python.
CLIMADA_PYTHON ?= python3.11
BIN := .venv/bin
# Numba compiles its kernels and the demo is built now, and not at the first click.
COMPILE := $(BIN)/python -m compileall -q tsunami_core tsunami_ui && \
	$(BIN)/python -m tsunami_core.demo.warm_up

.PHONY: run test check bench bench-climada messages screenshots

run: .venv/installed
	$(BIN)/tsunami-damage

test: .venv/installed-dev
	$(BIN)/pytest -n 2 --dist loadfile

check: .venv/installed-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/installed-dev
	$(BIN)/python -m benchmarks.speed

# CLIMADA is a baseline only, so it gets an environment of its own. It builds on GDAL's headers.
bench-climada: .venv-climada/installed bench

messages: .venv/installed-dev
	$(BIN)/python -m tools.messages

screenshots: .venv/installed-dev
	$(BIN)/python -m tools.screenshots

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install -r requirements.txt
	$(COMPILE)
	touch $@

.venv/installed-dev: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install -e ".[dev]"
	$(COMPILE)
	touch $@ .venv/installed

.venv-climada/installed:
	$(CLIMADA_PYTHON) -m venv .venv-climada
	.venv-climada/bin/python -m pip install climada "gdal==$$(gdal-config --version)"
	touch $@
