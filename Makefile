PYTHON ?= python3
BIN := .venv/bin
FOLDERS := callbacks conf datamodules models systems

.PHONY: run test lint test-slurm benchmarks

run: .venv/installed
	$(BIN)/python run.py sweep=demo hydra/launcher=local
	@$(BIN)/shiftlab report outputs --format html > outputs/report.html
	@echo "The report is outputs/report.html"

test: lint
	$(BIN)/pytest -n 2 --dist loadfile

lint: .venv/installed-all
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	@# mypy must see the folders where they are installed: inside the package.
	@rm -rf build/mypy && mkdir -p build/mypy && cp -R shiftlab build/mypy/ && cp -R $(FOLDERS) build/mypy/shiftlab/
	cd build/mypy && ../../$(BIN)/mypy --config-file ../../pyproject.toml --cache-dir ../../.mypy_cache shiftlab

test-slurm: .venv/installed-all
	bash tests/slurm/cluster.sh $(BIN)/pytest -m slurm tests/slurm

benchmarks: .venv/installed-all
	for script in benchmarks/[a-z]*.py; do $(BIN)/python $$script || exit 1; done

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/installed-all: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable '.[all]'
	touch $@ .venv/installed
