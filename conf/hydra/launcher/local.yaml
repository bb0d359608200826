# Jobs side by side on this machine.
defaults:
  - joblib
  - _self_

n_jobs: -1
batch_size: 1 # joblib's own batching would leave a worker idle at the end
