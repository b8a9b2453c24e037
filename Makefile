PYTHON ?= python3
VENV ?= .venv
CORPUS ?= build/corpus
BIN := $(VENV)/bin
EXAMPLE := examples/skips.mir

.PHONY: demo lint test test-system test-corpus bench programs tables

$(VENV)/installed: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --editable .
	touch $@

$(VENV)/installed-dev: $(VENV)/installed
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@

demo: $(VENV)/installed
	$(BIN)/mirlog query $(EXAMPLE) -e 'must_retain_execz(Skip, Reason)'
	$(BIN)/mirlog rewrite -p remove-execz-branches $(EXAMPLE) --diff

programs:
	@tools/install-package llc-22 llvm-22 || echo "The tests that compare with llc will be skipped."
	@tools/install-package dot graphviz || echo "The tests that draw graphs will be skipped."

# mypy and import-linter do not follow the mapping of folders to packages, so they get a tree of links.
lint: $(VENV)/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	rm -rf build/typed && mkdir -p build/typed/mirlog
	ln -s $(addprefix ../../../,$(wildcard mirlog/*) engine ir rules) build/typed/mirlog
	cd build/typed && $(abspath $(BIN))/mypy --config-file ../../pyproject.toml mirlog ../../bench ../../tools
	cd build/typed && $(abspath $(BIN))/lint-imports --no-cache --no-logo ../../pyproject.toml

test: lint programs
	$(BIN)/pytest -n auto

# MIRLOG_PYTHONS="python3.11 python3.15" names the interpreters to install under.
test-system: $(VENV)/installed-dev programs
	tools/install-package chromedriver chromium-driver
	$(BIN)/pytest -m system tests/system

tables: $(VENV)/installed
	MIRLOG_TARGETS=ir/targets $(BIN)/mirlog target add --llvm-config llvm-config-22 amdgcn-amd-amdhsa \
		$(addsuffix -unknown-linux-gnu,aarch64 riscv32 riscv64 x86_64)

$(CORPUS)/built: $(VENV)/installed
	tools/install-package llc-22 llvm-22 && tools/install-package clang-22 clang-22
	$(BIN)/python bench/make_corpus.py $(CORPUS)
	touch $@

test-corpus: $(VENV)/installed-dev $(CORPUS)/built
	$(BIN)/pytest -n auto --corpus $(CORPUS) tests/corpus

bench: $(CORPUS)/built
	tools/install-package /usr/bin/time time
	$(BIN)/pip install --quiet --editable '.[bench]'
	$(BIN)/python bench/run.py --corpus $(CORPUS) --plot build/performance.svg
