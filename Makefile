PYTHON ?= python3
BIN := .venv/bin
FOLDERS := callbacks conf datamodules models systems

# Linux's usual torch brings 5 GB of NVIDIA's libraries. Without such a card, the light build is tried first.
LIGHT_TORCH ?= $(if $(shell command -v nvidia-smi),,$(if $(filter Linux,$(shell uname)),https://download.pytorch.org/whl/cpu))

.PHONY: run test lint test-slurm test-gpu test-lowest benchmarks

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

test-gpu: .venv/installed-all
	$(BIN)/pytest -m gpu tests/gpu
	$(BIN)/python benchmarks/gpu_speed.py

# The tests with each required library at the lowest version that pyproject.toml allows.
# uv finds the extras that go with those far faster than pip does.
test-lowest:
	$(PYTHON) -m venv build/lowest
	sed -n '/^dependencies/,/^]/s/^ *"\(.*\)>=\([0-9.]*\).*/\1==\2/p' pyproject.toml > build/lowest/floors.txt
	build/lowest/bin/pip install --quiet uv
	build/lowest/bin/uv pip install --quiet --compile-bytecode --python build/lowest/bin/python -r build/lowest/floors.txt -e '.[all]'
	build/lowest/bin/pytest -n 2 --dist loadfile

benchmarks: .venv/installed-all
	for script in benchmarks/[a-z]*.py; do $(BIN)/python $$script || exit 1; done

$(BIN)/python:
	$(PYTHON) -m venv .venv
	$(if $(LIGHT_TORCH),$(BIN)/pip install --quiet --retries 0 --index-url $(LIGHT_TORCH) torch torchvision \
		|| echo "The light build of torch could not be had; installing the usual one")

.venv/installed: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/installed-all: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable '.[all]'
	touch $@ .venv/installed
