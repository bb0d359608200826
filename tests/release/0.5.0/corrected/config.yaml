scenario:
  target: /somewhere/target.csv
  source: []
  test: target
  labeled: null
  sheet: null
  describe: null
  use_target_labels: false
  source_validation_rows: 0
  name: custom
  kind: features
  label: null
  id: null
  domain: null
  text: []
  categorical: []
  ignore: []
  keep: []
  no_label: []
  exact_labels: false
  decimal: auto
  dates: auto
  encoding: utf-8-sig
  worksheet: []
  skip_unreadable: false
  backbone: auto
  image_size: null
  text_model: auto
  text_tokens: 256
  finetune: false
  validation_rows: 0
  shots: 0
  imbalance: 1.0
  absent_classes: 0
goal:
  objective: accuracy
  classes: null
  shares: null
  positive: null
  threshold: null
  recall: null
  cost_ratio: null
seed: 0
teachers:
- /somewhere/runs/labelled/predictions.csv
evidence: true
calibrate: true
wandb:
  mode: disabled
method:
  name: student
  revision: 1
  kinds:
  - images
  - counts
  - features
  uses:
  - target
  - target_labels
  - teachers
  oracle: null
  needs_labels: false
  mixed_precision: false
  steps: 0
  teacher: null
  datamodule: null
  callbacks: {}
  logs:
    Teachers:
    - teacher_test_accuracy
    - teacher_*_test_accuracy
    Committee:
    - members/*
  keeps_teachers: true
  learner:
    _target_: shiftlab.training.committee.of_teachers.StudentLearner
data_dir: /somewhere/cache/data
cache_dir: /somewhere/cache
output_dir: /somewhere/outputs
precision: 32-true
from_frames: false
config_dir: null
