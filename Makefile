# Each target makes the environment that it needs, in .venv.

VENV ?= .venv
PYTHON := $(VENV)/bin/python
export PATH := $(abspath $(VENV))/bin:$(PATH)

# The checkout, built and installed as an editable package.
INSTALLED := $(VENV)/.installed
NATIVE := $(shell find src cmake pyops tests/vec -type f ! -name '*.pyc' ! -name '*.so') CMakeLists.txt
FORMATTED := $(shell find benchmarks src tests tools -regex '.*\.\(h\|c\|cpp\|cu\|cuh\)')
BUILD_SETTINGS ?=
PIP := $(PYTHON) -m pip install --disable-pip-version-check
BENCHMARKS ?= routes accelerate slow_calls overheads awkward_data element_types reductions windows sweep pooling gather fusion programs likelihoods

.PHONY: demo test lint format matrix digests sanitize bench prove dist clean
.PRECIOUS: $(VENV)/.has-%

demo: $(INSTALLED)
	$(PYTHON) -m pyops bench --quick
	$(PYTHON) -m benchmarks.demo

test: $(INSTALLED) $(VENV)/.has-test
	$(PYTHON) -m pytest $(PYTEST_ARGS)

lint: $(VENV)/.has-build $(VENV)/.has-lint
	ruff check .
	ruff format --check .
	mypy
	mypy pyops/__init__.py tests/fuse/fuse_typing.py
	cython-lint $(shell find pyops -name '*.px[di]' -o -name '*.pyx')
	@clang-format --dry-run --Werror $(FORMATTED)

format: $(VENV)/.has-lint
	ruff format .
	@clang-format -i $(FORMATTED)

matrix: $(VENV)/.has-build $(VENV)/.has-test
	$(PYTHON) -m tools.matrix $(ROWS)

# One row for each release of SLEEF. A row must run some test.
digests: $(VENV)/.has-build $(VENV)/.has-test
	$(PYTHON) -m tools.matrix native sleef-3.9 -k test_routes --record

sanitize: $(INSTALLED) $(VENV)/.has-test
	tools/sanitize.sh

bench: $(INSTALLED) $(VENV)/.has-test $(VENV)/.has-bench
	$(PYTHON) -m pyops bench
	for name in $(BENCHMARKS); do $(PYTHON) -m benchmarks.$$name || exit; done

prove: $(INSTALLED) $(VENV)/.has-prove
	$(PYTHON) -m tools.prove $(FUNCTIONS)

dist: $(VENV)/.has-dist
	$(PYTHON) -m tools.release $(if $(CPUS),--cpus $(CPUS)) $(if $(STEPS),--steps $(STEPS))

clean:
	rm -rf $(VENV) build dist

$(PYTHON):
	python3 -m venv $(VENV) || { rm -f $(PYTHON); exit 1; }

$(VENV)/.has-%: requirements/%.txt | $(PYTHON)
	@echo "Installing $< in $(VENV)."
	@$(PIP) --quiet --requirement $<
	@touch $@

# With --verbose, pip shows Ninja's count of the files. Ninja cannot share the job pipe of a make -j.
$(INSTALLED): pyproject.toml $(NATIVE) $(VENV)/.has-build
	@echo "Building pyops; the first time takes a few minutes."
	MAKEFLAGS= $(PIP) --verbose --no-build-isolation --config-settings=build-dir=build/editable \
	  --config-settings=cmake.define.PYOPS_BUILD_TESTS=ON $(BUILD_SETTINGS) --editable .
	@touch $@

-include make/cuda.mk
