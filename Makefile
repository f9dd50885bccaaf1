# Every target creates the virtual environment and installs what it needs.
PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin
OLDEST = scikit-learn==1.6.1 joblib==1.4.0 numpy==2.0.0 scipy==1.13.0

.PHONY: demo test coverage hooks test-oldest test-newest lint examples docs bench calibration
.PRECIOUS: $(VENV)/.group-%

demo: $(VENV)/.installed
	@$(BIN)/python examples/two_estimators.py

test: $(VENV)/.group-test
	$(BIN)/pytest -q -n auto $(ARGS)

coverage:
	$(MAKE) test ARGS=--cov

test-oldest:
	$(MAKE) test VENV=.venv-oldest PINS="$(OLDEST)"

test-newest: .venv-python/bin/python
	$(MAKE) test VENV=.venv-newest PYTHON=$<

.venv-python/bin/python:
	micromamba create -y -q -p $(CURDIR)/.venv-python -c conda-forge python

lint: $(VENV)/.group-lint $(VENV)/.group-test
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/python docs/check_docstrings.py

hooks: $(VENV)/.group-lint
	$(BIN)/pre-commit install

examples: $(VENV)/.group-test
	set -e; for example in examples/*.py; do echo "== $$example"; $(BIN)/python $$example; done

docs: $(VENV)/.group-docs
	$(BIN)/sphinx-build -q -W --keep-going docs docs/_build

bench: $(VENV)/.group-bench
	$(BIN)/python -m benchmarks $(ARGS)

calibration: $(VENV)/.installed
	$(BIN)/python -m calibration $(ARGS)

$(VENV)/.installed: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install -q "pip>=25.1"
	$(BIN)/pip install -q -e ".[all]" $(PINS)
	@touch $@

$(VENV)/.group-%: $(VENV)/.installed
	$(BIN)/pip install -q --group $* $(PINS)
	@touch $@
