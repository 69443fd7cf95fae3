# The environment, compiler cache and benchmark data live outside the checkout, so that every clone shares them.
export SKUA_CACHE ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/skua
ENV := $(SKUA_CACHE)/env
VENV := $(SKUA_CACHE)/python
JAVA := $(SKUA_CACHE)/java
SERVERS := $(SKUA_CACHE)/servers
PYTHON := $(VENV)/bin/python
export CONDA := $(firstword $(foreach tool,micromamba mamba conda,$(shell command -v $(tool))))
BUILD ?= build/release
CXX_NAME := $(shell uname -m)-conda-linux-gnu-$(if $(SANITIZE),clang++,g++)
JOBS ?= $(shell nproc)
FUZZERS ?= sql json_path date_pattern avro parquet puffin
FUZZ_SECONDS ?= 60

export PATH := $(ENV)/bin:$(PATH)
export CCACHE_DIR := $(SKUA_CACHE)/ccache
export CCACHE_BASEDIR := $(CURDIR)
export CCACHE_NOHASHDIR := true
export CCACHE_SLOPPINESS := pch_defines,time_macros,include_file_mtime,include_file_ctime
export AWS_EC2_METADATA_DISABLED := true
export CONDA_ALWAYS_YES := true
export MAMBA_ALWAYS_YES := true
export SKUA_BINARY = $(abspath $(BUILD))/skua

.PHONY: all run environment python java servers test-interop soak configure unit-tests test test-sanitize test-threads test-clients fuzz compare prune docs bench lint format clean

all: configure
	ninja -C $(BUILD) -j$(JOBS)

run: all
	$(BUILD)/skua serve $(ARGS)

environment:
	@test -n "$(CONDA)" || { echo "Skua's build needs micromamba, mamba or conda." >&2; exit 1; }
	@cmp -s environment.yml $(ENV)/environment.yml || { \
	  echo "Installing the compiler and libraries in $(ENV)"; \
	  $(CONDA) env $$(test -f $(ENV)/environment.yml && echo update || echo create) -q -p $(ENV) -f environment.yml \
	  </dev/null && cp environment.yml $(ENV)/environment.yml; }

python: environment
	@cmp -s requirements.txt $(VENV)/requirements.txt || { $(ENV)/bin/python -m venv $(VENV) \
	  && $(PYTHON) -m pip install -q --disable-pip-version-check -r requirements.txt \
	  && cp requirements.txt $(VENV)/requirements.txt; }

java: environment
	@test -x $(JAVA)/bin/mvn || $(CONDA) create -q -p $(JAVA) --override-channels -c conda-forge openjdk=25 maven </dev/null

# DataSketches is here because it has no build for the project's Python.
servers: java
	@test -x $(SERVERS)/bin/helm || $(CONDA) create -q -p $(SERVERS) --override-channels -c conda-forge \
	  minio-server=2025.01.20 postgresql=18 datasketches=5.2 kubernetes-helm=4 </dev/null
	@tools/peers/start-rest-catalog

configure: environment
	@test -f $(BUILD)/build.ninja || cmake -S . -B $(BUILD) -G Ninja -DSKUA_ENV=$(ENV) -DSKUA_CACHE=$(SKUA_CACHE) \
	  -DSKUA_SANITIZE=$(SANITIZE) -DCMAKE_CXX_COMPILER_LAUNCHER=ccache \
	  -DCMAKE_CXX_COMPILER=$(ENV)/bin/$(CXX_NAME)

unit-tests: configure
	ninja -C $(BUILD) -j$(JOBS) skua_unit_tests
	$(BUILD)/skua_unit_tests --gtest_brief=1

test: all unit-tests python servers
	$(PYTHON) -m pytest $(ARGS)

# Arrow's own pool would hide overflows from the sanitizer.
test-sanitize:
	ARROW_DEFAULT_MEMORY_POOL=system $(MAKE) test BUILD=build/sanitize SANITIZE=address,undefined

test-threads:
	$(MAKE) all python BUILD=build/sanitize-threads SANITIZE=thread
	TSAN_OPTIONS=ignore_noninstrumented_modules=1 SKUA_BINARY=$(CURDIR)/build/sanitize-threads/skua \
	  $(PYTHON) -m pytest tests/test_soak.py tests/protocol/test_admission.py tests/cluster/test_membership.py $(ARGS)

test-clients: all python java
	@tools/peers/install-clients $(CONDA)
	$(PYTHON) -m pytest tests/clients $(ARGS)

test-interop: all python servers
	$(PYTHON) -m pip install -q --disable-pip-version-check -r tests/interop/requirements.txt
	$(PYTHON) -m pytest tests/interop $(ARGS)

soak: all python servers
	SKUA_CRASH_ROUNDS=200 SKUA_FAULT_ROUNDS=100 SKUA_SOAK_SECONDS=1200 $(PYTHON) -m pytest \
	  tests/iceberg/test_crashes.py tests/cluster/test_faults.py tests/test_soak.py --timeout 3000 -s $(ARGS)

fuzz: all python
	$(MAKE) configure BUILD=build/sanitize SANITIZE=address,undefined
	ninja -C build/sanitize -j$(JOBS) $(addprefix fuzz_,$(FUZZERS))
	for name in $(FUZZERS); do PYTHONPATH=tests $(PYTHON) tests/fuzz/seeds.py $$name $(SKUA_CACHE)/fuzz/$$name && \
	  TZDIR=$(ENV)/share/zoneinfo build/sanitize/fuzz_$$name -max_total_time=$(FUZZ_SECONDS) -timeout=10 -verbosity=0 \
	  -print_final_stats=1 -artifact_prefix=build/ \
	  $(SKUA_CACHE)/fuzz/$$name || exit; done

compare: all python
	PYTHONPATH=tests $(PYTHON) -m generated.compare $(ARGS)

docs: all python
	$(PYTHON) tools/function_reference.py $(SKUA_BINARY) > docs/functions.md

prune: all python
	PYTHONPATH=tests $(PYTHON) -m conformance.not_yet

bench: all servers
	$(ENV)/bin/python -m bench --program $(SKUA_BINARY) $(ARGS)

lint: configure python
	$(PYTHON) tools/lint.py --build $(BUILD) --jobs $(JOBS) $(ARGS)

format: python
	git ls-files -z -co --exclude-standard '*.cpp' '*.h' | xargs -0 clang-format -i
	$(PYTHON) -m ruff check -q --select I --fix
	$(PYTHON) -m ruff format -q

clean:
	rm -rf build
