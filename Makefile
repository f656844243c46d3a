PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint generated bench

demo: .venv/run.stamp
	$(BIN)/dendrosearch demo

# Many tests start a command, which must not have to compile its modules each time.
test: .venv/dev.stamp
	$(BIN)/python -m compileall -q dendrosearch
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist worksteal

lint: .venv/dev.stamp
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

generated: .venv/dev.stamp
	$(BIN)/python -m tests.generated

bench: .venv/bench.stamp .venv/bertopic/stamp .venv/seaweedfs
	$(BIN)/python -m benchmarks $(ARGS)

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/run.stamp: setup.cfg | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	@touch $@

# BERTopic needs an older tokenizers than the semantic extra does.
.venv/bertopic/stamp: | $(BIN)/python
	$(PYTHON) -m venv .venv/bertopic
	.venv/bertopic/bin/python -m pip install --quiet bertopic
	@touch $@

.venv/seaweedfs: | $(BIN)/python
	micromamba create --yes --quiet --prefix $(CURDIR)/$@ --channel conda-forge seaweedfs

.venv/%.stamp: setup.cfg | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[formats,semantic,spark,s3,pyterrier,langchain,mcp,$*]"
	@touch $@
