PYTHON ?= python3
BIN := .venv/bin
FOLDERS := callbacks conf datamodules models systems

# Linux's usual torch brings 5 GB of NVIDIA's libraries. Without such a card, the light build is tried first.
LIGHT_TORCH ?= $(if $(shell command -v nvidia-smi),,$(if $(filter Linux,$(shell uname)),https://download.pytorch.org/whl/cpu))

.PHONY: run test lint test-slurm test-gpu test-lowest benchmarks

run: .venv/with-pretrained
	$(BIN)/python run.py sweep=demo hydra/launcher=local
	@$(BIN)/shiftlab report outputs --format html > outputs/report.html
	@echo "The report is outputs/report.html"

test: lint
	$(BIN)/pytest -n 2 --dist loadfile

lint: .venv/with-all
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	@# mypy must see the folders where they are installed: inside the package.
	@rm -rf build/mypy && mkdir -p build/mypy && cp -R shiftlab build/mypy/ && cp -R $(FOLDERS) build/mypy/shiftlab/
	cd build/mypy && ../../$(BIN)/mypy --config-file ../../pyproject.toml --cache-dir ../../.mypy_cache shiftlab

test-slurm: .venv/with-all
	bash tests/slurm/cluster.sh $(BIN)/pytest -m slurm tests/slurm

test-gpu: .venv/with-all
	PYTHON=$(BIN)/python bash tests/gpu/run.sh

# The tests with each required library at the lowest version that pyproject.toml allows.
# uv finds the extras that go with those far faster than pip does.
test-lowest:
	$(PYTHON) -m venv build/lowest
	sed -n '/^dependencies/,/^]/s/^ *"\(.*\)>=\([0-9.]*\).*/\1==\2/p' pyproject.toml > build/lowest/floors.txt
	build/lowest/bin/pip install --quiet uv
	build/lowest/bin/uv pip install --quiet --compile-bytecode --python build/lowest/bin/python -r build/lowest/floors.txt -e '.[all]'
	build/lowest/bin/pytest -n 2 --dist loadfile

benchmarks: .venv/with-all
	for script in benchmarks/[a-z]*.py; do $(BIN)/python $$script || exit 1; done

# A torch and a torchvision from different builds install without complaint, and then fail to import.
TORCH_WORKS := $(BIN)/python -c 'import torch, torchvision' 2> /dev/null
IMPORTS_pretrained := torch torchvision lightning hydra wandb sklearn pandas pyarrow matplotlib timm sentence_transformers
IMPORTS_all := $(IMPORTS_pretrained) onnx onnxruntime onnxscript optuna submitit wandb_workspaces

.venv/with-%: pyproject.toml
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
ifneq ($(LIGHT_TORCH),)
	$(TORCH_WORKS) || $(BIN)/pip install --quiet --retries 0 --index-url $(LIGHT_TORCH) torch torchvision 2> /dev/null || true
endif
	@$(TORCH_WORKS) || { echo "Installing torch's usual build"; $(BIN)/pip uninstall --quiet --quiet --yes torch torchvision; }
	$(BIN)/pip install --quiet --editable '.[$*]'
	$(BIN)/python -m shiftlab.commands.installation $(IMPORTS_$*)
	@touch $@ .venv/with-pretrained
