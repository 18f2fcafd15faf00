# A thin front for CMake and scripts/. CONTRIBUTING.md describes each target.
BUILD ?= build
CMAKE_FLAGS ?=
FUZZ_SECONDS ?= 60
SOAK_MINUTES ?= 20
PREFIX ?= /usr/local
PYTHON := .venv/bin/python

# conda-forge's tools, and the tests whose results depend on Yosys, ABC or Verilator.
CURRENT := HACOO_YOSYS_BIN="$(CURDIR)/.venv/current/bin/yosys" \
	HACOO_VERILATOR_BIN="$(CURDIR)/.venv/current/bin/verilator"
CURRENT_TESTS := $(wildcard $(foreach name,yosys_* checkers_designs checkers_mutation dft eco flow_templates \
	equivalence flow_inputs kits known_answers liberty report_tools reuse signoff,tests/e2e/test_$(name).py) \
	$(foreach name,assertions checkers checkers_systemverilog differential real_designs real_kits,tests/interop/test_$(name).py))

.PHONY: all install deb demo signoff example-baseline benchmark test test-current check sanitize lint format interop bench fuzz soak sabotage docs clean

all: $(BUILD)/build.ninja
	@cmake --build $(BUILD)

$(BUILD)/build.ninja:
	@scripts/setup.sh build
	@cmake -S . -B $(BUILD) -G Ninja --log-level=WARNING $(CMAKE_FLAGS)

install: all
	cmake --install $(BUILD) --prefix "$(PREFIX)"

deb: all
	@scripts/setup.sh deb
	@packaging/debian/build.sh $(BUILD)

signoff:
	@scripts/setup.sh build demo signoff
	@$(MAKE) --no-print-directory all
	@$(BUILD)/hacoo demo --signoff --results $(BUILD)/signoff

demo:
	@scripts/setup.sh build demo
	@$(MAKE) --no-print-directory all
	@$(BUILD)/hacoo demo

# With no BACKEND, it judges the worked solution. With one, that agent starts from nothing.
example-baseline:
	@scripts/setup.sh build demo test-checkers
	@$(MAKE) --no-print-directory all
	rm -rf $(BUILD)/output/adder && mkdir -p $(BUILD)/output && cp -r examples/verify/adder $(BUILD)/output
	$(if $(BACKEND),,cp -r examples/verify/solutions/adder $(BUILD)/output/adder/unity_test)
	$(BUILD)/hacoo verify $(BUILD)/output/adder adder --config verify/unit_test \
		$(if $(BACKEND),--backend $(BACKEND) --loop,--check-only)

benchmark: all
	$(BUILD)/hacoo benchmark $(or $(SCAN),$(wildcard $(BUILD)/output output) examples)

test:
	@scripts/setup.sh build demo signoff test
	@$(MAKE) --no-print-directory check

check: all
	@cmake --build $(BUILD) --target unit_tests
	ctest --test-dir $(BUILD) --output-on-failure -j 2
	HACOO_BUILD=$(abspath $(BUILD)) $(PYTHON) -m pytest -q -n 3 $(PYTEST_FLAGS)

test-current: all
	@scripts/setup.sh demo signoff test interop-checkers interop-designs current
	$(CURRENT) $(BUILD)/hacoo demo
	$(CURRENT) HACOO_BUILD=$(abspath $(BUILD)) $(PYTHON) -m pytest -q -n 3 --dist loadfile $(CURRENT_TESTS) $(PYTEST_FLAGS)

sanitize:
	@$(MAKE) --no-print-directory test BUILD=build-sanitize CMAKE_FLAGS=-DHACOO_SANITIZE=ON

lint:
	@scripts/setup.sh build lint interop-devices # mypy reads the libraries that bench/ imports
	@scripts/lint.sh

format:
	@scripts/setup.sh lint
	@scripts/lint.sh --fix

interop: all
	@scripts/setup.sh demo signoff test interop
	HACOO_BUILD=$(abspath $(BUILD)) $(PYTHON) -m pytest -q -n 2 --dist loadfile tests/interop $(PYTEST_FLAGS)

bench: all
	@scripts/setup.sh demo signoff test interop bench
	HACOO_BUILD=$(abspath $(BUILD)) PYTHONPATH=tests:sdk/python $(PYTHON) -m bench $(BENCH)

fuzz:
	@scripts/setup.sh build fuzz
	@cmake -S . -B build-fuzz -G Ninja --log-level=WARNING -DCMAKE_C_COMPILER=clang \
		-DHACOO_SANITIZE=ON -DHACOO_FUZZ=ON -DHACOO_FUZZ_SECONDS=$(FUZZ_SECONDS)
	@cmake --build build-fuzz --target fuzz

soak: all
	@scripts/setup.sh demo test
	HACOO_BUILD=$(abspath $(BUILD)) unshare --mount $(PYTHON) tests/soak.py $(SOAK_MINUTES)

sabotage: all
	@scripts/setup.sh demo signoff test interop-designs
	HACOO_BUILD=$(abspath $(BUILD)) $(PYTHON) tests/sabotage.py $(SABOTAGE)

docs: all
	$(BUILD)/hacoo methods --markdown > docs/reference/methods.md

clean:
	rm -rf build build-*
