# `make help` lists the targets. PG_CONFIG picks the PostgreSQL to build for.

PG_CONFIG ?= pg_config
CARGO_TARGET_DIR ?= target
# The Python environment of the tests. Name an existing one and nothing is installed in it.
GRASP_VENV ?= .venv

export PATH := $(PATH):$(HOME)/.cargo/bin
export PG_CONFIG := $(PG_CONFIG)
export PGRX_PG_CONFIG_PATH := $(shell command -v $(PG_CONFIG))
export GRASP_ONNXRUNTIME := $(CURDIR)/build/runtime/libonnxruntime.so

PG_MAJOR := $(shell $(PG_CONFIG) --version 2>/dev/null | sed -E 's/[^0-9]*([0-9]+).*/\1/')
STAGE := build/stage/pg$(PG_MAJOR)
# 15 is the default feature, so a plain `cargo build` and make share their output.
FEATURES := $(if $(filter 15,$(PG_MAJOR)),,--no-default-features --features pg$(PG_MAJOR))
CARGO_FLAGS := --release --workspace $(FEATURES)
PYTHON := $(GRASP_VENV)/bin/python
PYTHON_READY := $(if $(filter .venv,$(GRASP_VENV)),.venv/ready)

.PHONY: stage compile test test-rust test-server clean help

stage: compile $(GRASP_ONNXRUNTIME) ## Build, and lay out a complete install in build/stage
	scripts/stage.sh $(CARGO_TARGET_DIR)/release $(STAGE)

compile:
	cargo build $(CARGO_FLAGS)

$(GRASP_ONNXRUNTIME): packaging/onnxruntime.txt
	scripts/fetch-runtime.sh $< $(@D)

.venv/ready: tests/requirements.txt
	python3 -m venv .venv
	.venv/bin/pip install --quiet --requirement $<
	touch $@

test: test-rust test-server ## Run every test

test-rust: $(GRASP_ONNXRUNTIME)
	cargo test $(CARGO_FLAGS)

test-server: stage $(PYTHON_READY) ## Run the tests that need a server; PYTEST_FLAGS selects some
	$(PYTHON) -m pytest $(PYTEST_FLAGS)

clean: ## Remove build/
	rm -rf build

help:
	@sed -nE 's/^([a-z-]+):.*## (.*)/\1\t\2/p' $(MAKEFILE_LIST) | expand -t 16
