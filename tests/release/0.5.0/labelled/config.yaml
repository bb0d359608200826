seed: 0
teachers:
- sources
encoder:
  _target_: null
assume:
  invert: false
  recolor: false
  neighbors: false
  mirror: false
  outline: false
goal:
  objective: accuracy
  classes: null
  shares: null
  positive: null
  threshold: null
  recall: null
  cost_ratio: null
evidence: true
calibrate: true
data_dir: /somewhere/cache/data
cache_dir: /somewhere/cache
output_dir: /somewhere/outputs
device: cpu
precision: 32-true
threads: 1
jobs_per_gpu: 1
trust_code: false
dry_run: false
explain: false
prepare: false
force: false
repeat: null
tune:
  trials: 0
  objective: target_validation_accuracy
  seed: 1000
  batch: 2
compare:
  folds: 0
  current: null
  methods:
  - source_only
  - source_plus_labels
  - atda
  - atda_plus
  - gdsda
  - gdsda_plus
wandb:
  mode: disabled
  project: shiftlab
  entity: null
  group: runs
  tags: null
  log_model: false
scenario:
  target: /somewhere/target.csv
  source:
  - /somewhere/source.csv
  test: null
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
method:
  name: logistic
  revision: 1
  kinds:
  - images
  - counts
  - features
  uses:
  - source
  oracle: null
  needs_labels: false
  mixed_precision: false
  steps: 0
  teacher: null
  datamodule: null
  callbacks: {}
  logs: {}
  coded_columns: false
  learner:
    _target_: shiftlab.training.scikit_learner.ScikitLearner
  estimator:
    _target_: sklearn.linear_model.LogisticRegression
    C: 1.0
    class_weight: null
    max_iter: 1000
recipe:
  mixed_precision: false
  batch_norm: true
  normalize_last: false
  encoder:
    _target_: shiftlab.models.networks.encoder
    _partial_: true
    convolutions: []
    units:
    - 128
    - 128
    activation: relu
    batch_norm: true
    normalize_last: false
    input_dropout: 0.1
    unit_length: false
  labeler_head:
    _target_: shiftlab.models.networks.head
    _partial_: true
    units: []
    batch_norm: true
    normalize_last: false
    dropout: 0.0
  target_head:
    _target_: shiftlab.models.networks.head
    _partial_: true
    units: []
    batch_norm: false
    normalize_last: false
    dropout: 0.0
  steps: 20
  final_steps: 0
  final_factor: 0.1
  labeler_rows: 64
  pretrain_rows: 64
  target_head_rows: 128
  pretrain_unlabeled_rows: 0
  unlabeled_rows: 0
  unlabeled_with_pseudo_labels: true
  statistics_rows: 2000
  balanced: true
  follow_target: false
  threshold: 0.9
  weight_constraint: 0.01
  constraint_rows: null
  first_candidates: 5000
  most_candidates: 40000
  growth_steps: 20
  never_shrink: true
  stop_target_gradient: false
  stop_labeler_gradient: false
  one_head: false
  unit_second_scores: false
  baseline:
    optimizer: atda
    lr: 0.01
    decay_power: 0.75
    final_drop: null
    mixed_batches: false
    target_rows: 64
    atda:
      _target_: torch.optim.Adam
      _partial_: true
      lr: 0.001
    sgd:
      _target_: torch.optim.SGD
      _partial_: true
      lr: 0.01
      momentum: 0.9
    adam:
      _target_: torch.optim.Adam
      _partial_: true
      lr: 0.01
      fused: true
  dann:
    domain_units:
    - 100
    reversal: 1.0
  mmd:
    weight: 0.25
    on_encoder: false
    scaled_kernels: false
  dsn:
    private_convolutions:
    - 32
    - 64
    reconstruction: 0.01
    difference: 0.075
    similarity: 0.25
  drcn:
    decoder_filters: 100
    corruption: 0.2
  knn_ad:
    neighbors: 15
    least_share: 0.8
    margin: 0.5
    weight: 1.0
    source_anchors: false
    target_dropout: 0.0
  vfae:
    code_width: 50
    second_units:
    - 300
    classification: 100.0
    mmd: 100.0
  coral:
    weight: 10.0
  cdan:
    domain_units:
    - 256
    weight: 1.0
    entropy_weights: true
  mcc:
    temperature: 2.5
    weight: 1.0
  shot:
    weight: 0.3
  fixmatch:
    weak: null
    strong: null
    threshold: 0.95
    weight: 1.0
  self_training:
    threshold: 0.9
  student_features:
    _target_: shiftlab.models.networks.encoder
    _partial_: true
    unit_length: true
  optimizer:
    _target_: torch.optim.Adam
    _partial_: true
    lr: 0.001
  pretrain_iterations: 300
  iterations: 20
budget:
  name: quick
  departures: true
  multi_source_temperature: null
ablation:
  name: none
  setting: null
diagnostics:
  evaluation:
    _target_: shiftlab.callbacks.evaluation.Evaluation
from_frames: true
config_dir: null
