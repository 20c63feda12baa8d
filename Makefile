# `make help` lists the targets. PG_CONFIG picks the PostgreSQL to build for.

PG_CONFIG ?= pg_config
CARGO_TARGET_DIR ?= target
# The Python environment of the tests. Name an existing one and nothing is installed in it.
GRASP_VENV ?= .venv

# These expand late, because the first run may have to install pg_config.
PG_MAJOR = $(shell $(PG_CONFIG) --version 2>/dev/null | sed -E 's/[^0-9]*([0-9]+).*/\1/')
STAGE = build/stage/pg$(PG_MAJOR)
# 15 is the default feature, so a plain `cargo build` and make share their output.
CARGO_FLAGS = --release --workspace $(if $(filter 15,$(PG_MAJOR)),,--no-default-features --features pg$(PG_MAJOR))

PYTHON := $(GRASP_VENV)/bin/python
PYTHON_READY := $(if $(filter .venv,$(GRASP_VENV)),.venv/ready)
# A benchmark has an environment of its own, since the tests need none of its packages.
bench_venv = $(if $(filter .venv,$(GRASP_VENV)),build/$(1),$(GRASP_VENV))
bench_ready = $(if $(filter .venv,$(GRASP_VENV)),build/$(1)/ready)
run_bench = OMP_NUM_THREADS=1 PYTHONPATH=tests:bench:training $(call bench_venv,$(1))/bin/python -m $(1) \
	$(or $(DATA),$(error Set DATA to the folder of the data sets)) $(SECTIONS)
NODE_READY := examples/node/node_modules/.package-lock.json
sources = $(shell git ls-files --cached --others --exclude-standard $(1))

export PATH := $(PATH):$(HOME)/.cargo/bin
export PG_CONFIG := $(PG_CONFIG)
export PGRX_PG_CONFIG_PATH = $(shell command -v $(PG_CONFIG) || true)
export GRASP_ONNXRUNTIME := $(CURDIR)/build/runtime/libonnxruntime.so

# Under sudo, build as the user who called it: the toolchain and the checkout are theirs.
AS_BUILDER := $(if $(filter-out root,$(SUDO_USER)),$(if $(filter 0,$(shell id -u)),sudo -H -u $(SUDO_USER)))

.PHONY: stage stage-cuda demo test test-rust test-server test-llm lint docs install install-cuda uninstall package \
	load accuracy bench bench-dumps train clean help
.NOTPARALLEL:

stage: needs-build $(GRASP_ONNXRUNTIME) ## Build, and lay out a complete install in build/stage
	cargo build $(CARGO_FLAGS)
	scripts/stage.sh $(CARGO_TARGET_DIR)/release $(STAGE)

demo: stage ## Prune a question (QUESTION) on a throwaway cluster with a sample database
	@demo/run.sh $(STAGE)

test: test-rust test-server ## Run every test

test-rust: needs-build $(GRASP_ONNXRUNTIME) ## Run the tests that need no server
	cargo test $(CARGO_FLAGS)

test-server: stage needs-test needs-package $(PYTHON_READY) $(NODE_READY) ## Run those that do; PYTEST_FLAGS selects
	$(PYTHON) -m pytest $(PYTEST_FLAGS)

test-llm: stage $(PYTHON_READY) ## Optional: test grasp_sql against a real local LLM server
	PYTHON=$(PYTHON) scripts/test-llm.sh

lint: needs-build needs-test needs-lint $(PYTHON_READY) ## Check formatting, types, scripts and the Dockerfile
	cargo fmt --all --check
	cargo clippy $(CARGO_FLAGS) --all-targets -- --deny warnings
	$(PYTHON) -m ruff format --check
	$(PYTHON) -m ruff check
	$(PYTHON) -m mypy $(call sources,'*.py' ':!*/test_*.py' ':!*/conftest.py' ':!tests')
	shellcheck .ci/run packaging/debian/postinst packaging/debian/prerm $(call sources,'*.sh')
	$(GRASP_VENV)/bin/hadolint Dockerfile

docs: ## Rewrite the output that the manual shows under its examples
	$(MAKE) test-server PYTEST_FLAGS='tests/test_docs.py --update-golden'

install: ## Install the extension, model, runtime and command for PG_CONFIG
	$(AS_BUILDER) $(MAKE) stage PG_CONFIG=$(PG_CONFIG)
	@$(MAKE) --no-print-directory run-installer

install-cuda: ## Install with the GPU runtime and float weights
	$(AS_BUILDER) $(MAKE) stage-cuda PG_CONFIG=$(PG_CONFIG)
	@$(MAKE) --no-print-directory run-installer VARIANT=-cuda

uninstall: ## Remove what `make install` installed
	scripts/install.sh --uninstall

package: stage needs-package ## Write a .deb and a tarball for PG_CONFIG into dist/
	scripts/package.sh $(STAGE) dist

load: stage needs-test $(PYTHON_READY) ## Run the load test; LOAD_FLAGS=--help lists its options
	PYTHONPATH=tests:bench $(PYTHON) -m load $(LOAD_FLAGS)

accuracy: stage needs-test $(call bench_ready,accuracy) ## Score the model on the sets in DATA; SECTIONS selects
	@$(call run_bench,accuracy)

bench: stage needs-bench $(call bench_ready,speed) ## Time it on the sets in DATA, on one core; SECTIONS selects
	@$(call run_bench,speed)

bench-dumps: stage needs-test $(PYTHON_READY) ## Compare each DATA/*/schema.sql with its live catalog
	PYTHONPATH=tests $(PYTHON) bench/dumps.py $(DATA)

train: stage $(call bench_ready,train) ## Train on the sets in DATA; TRAIN_FLAGS=--help lists the options
	PYTHONPATH=training $(call bench_venv,train)/bin/python -m grasp_training --grasp $(CARGO_TARGET_DIR)/release/grasp \
		--data $(DATA) $(strip $(TRAIN_FLAGS))

clean: ## Remove build/ and dist/
	rm -rf build dist

help:
	@sed -nE 's/^([a-z-]+):.*## (.*)/\1\t\2/p' $(MAKEFILE_LIST) | expand -t 16

needs-%:
	@scripts/dependencies.sh $*

# A make of its own, so that STAGE expands after the build.
.PHONY: run-installer
run-installer:
	$(STAGE)$(VARIANT)/install.sh

stage-cuda: stage build/runtime-gpu/libonnxruntime.so build/dequantize/ready
	scripts/stage-cuda.sh $(STAGE) $(STAGE)-cuda build/dequantize/bin/python

$(GRASP_ONNXRUNTIME): packaging/onnxruntime.txt
	scripts/fetch-runtime.sh $< $(@D)

build/runtime-gpu/libonnxruntime.so: packaging/onnxruntime-gpu.txt
	scripts/fetch-runtime.sh $< $(@D)

$(NODE_READY): examples/node/package.json
	npm install --silent --no-package-lock --no-audit --prefix $(<D)
	touch $@

.venv/ready: tests/requirements.txt
build/train/ready: training/requirements.txt
build/dequantize/ready: packaging/dequantize.txt
build/accuracy/ready: bench/accuracy/requirements.txt
build/speed/ready: bench/speed/requirements.txt
.venv/ready build/dequantize/ready build/train/ready build/accuracy/ready build/speed/ready:
	python3 -m venv $(@D)
	$(@D)/bin/pip install --quiet --requirement $<
	touch $@
