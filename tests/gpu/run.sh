#!/usr/bin/env bash
# The GPU tests, a sweep through the GPU slots and the speed benchmark. It installs and downloads nothing.
# Each part runs even if an earlier one fails. TEST_DEVICE=cpu tries the script itself without a GPU.
set -uo pipefail
cd "$(dirname "$0")/../.." || exit
python=${PYTHON:-python3}
outputs=$(mktemp -d)
trap 'rm -rf "$outputs"' EXIT
export PYTHONPATH="$PWD${PYTHONPATH:+:$PYTHONPATH}"
status=0

"$python" -m pytest -m gpu tests/gpu "$@" || status=1
"$python" run.py -m method=source_only,dann,atda,atda_plus seed=0,1 recipe.steps=3 \
    "device=${TEST_DEVICE:-cuda}" hydra/launcher=local hydra.launcher.n_jobs=2 jobs_per_gpu=2 \
    wandb.mode=disabled "output_dir=$outputs" || status=1
"$python" benchmarks/gpu_speed.py || status=1
exit $status
