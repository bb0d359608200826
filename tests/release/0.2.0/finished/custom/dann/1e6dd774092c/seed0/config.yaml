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
evidence: false
data_dir: /somewhere/cache/data
cache_dir: /somewhere/cache
output_dir: /somewhere/finished
device: cpu
precision: 32-true
threads: 1
jobs_per_gpu: 1
trust_code: false
dry_run: false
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
  log_model: false
scenario:
  _target_: shiftlab.datamodules.custom.CustomScenario
  name: custom
  validation_rows: 0
  source_validation_rows: 0
  shots: 0
  labeled_rows: 0
  missing_classes: 0
  unlabeled_per_class: null
  unlabeled_share: 1.0
  target_rows: null
  imbalance: 1.0
  kind: features
  source: /somewhere/source.csv
  target: /somewhere/target.csv
  test: target
  labeled: null
  use_target_labels: false
  label: null
  text: null
  categorical: null
  ignore: null
  decimal: auto
  backbone: auto
  image_size: null
  text_model: tfidf
  embed:
    _target_: shiftlab.models.pretrained.embed
    _partial_: true
method:
  name: dann
  revision: 1
  kinds:
  - images
  - counts
  - features
  oracle: null
  needs_labels: false
  mixed_precision: false
  steps: 3
  teacher: null
  datamodule:
    _target_: shiftlab.datamodules.in_memory.InMemoryDataModule
    sparse_batches: false
    pretrain_iterations: 30
    iterations: 4
    batches:
      source:
        pools:
        - source
        rows: 64
        balanced: true
      target:
        pools:
        - target
        rows: 64
  callbacks:
    learning_rate:
      _target_: shiftlab.callbacks.learning_rate.InverseDecay
      power: 0.75
    statistics:
      _target_: shiftlab.callbacks.target_statistics.TargetStatistics
      rows: 2000
  system:
    encoder:
      _target_: shiftlab.models.networks.encoder
      _partial_: true
      convolutions: []
      units:
      - 4
      activation: relu
      batch_norm: true
      input_dropout: 0.1
      unit_length: false
    optimizer:
      _target_: torch.optim.Adam
      _partial_: true
      lr: 0.001
    _target_: shiftlab.systems.dann.DANN
    head:
      _target_: shiftlab.models.networks.head
      _partial_: true
      units: []
      batch_norm: true
      dropout: 0.0
    mixed_batches: false
    domain_units:
    - 4
    reversal: 1.0
budget:
  name: quick
  departures: true
  multi_source_temperature: null
recipe:
  mixed_precision: false
  batch_norm: true
  encoder:
    _target_: shiftlab.models.networks.encoder
    _partial_: true
    convolutions: []
    units:
    - 4
    activation: relu
    batch_norm: true
    input_dropout: 0.1
    unit_length: false
  labeler_head:
    _target_: shiftlab.models.networks.head
    _partial_: true
    units: []
    batch_norm: true
    dropout: 0.0
  target_head:
    _target_: shiftlab.models.networks.head
    _partial_: true
    units: []
    batch_norm: false
    dropout: 0.0
  steps: 3
  final_steps: 0
  final_factor: 0.1
  labeler_rows: 64
  target_head_rows: 128
  pretrain_unlabeled_rows: 0
  unlabeled_rows: 0
  statistics_rows: 2000
  balanced: true
  threshold: 0.9
  weight_constraint: 0.01
  constraint_rows: null
  first_candidates: 5000
  most_candidates: 40000
  growth_steps: 20
  never_shrink: true
  stop_target_gradient: false
  stop_labeler_gradient: false
  baseline:
    optimizer: atda
    lr: 0.01
    decay_power: 0.75
    mixed_batches: false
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
    - 4
    reversal: 1.0
  mmd:
    weight: 0.25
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
  vfae:
    code_width: 50
    second_units:
    - 300
    classification: 100.0
    mmd: 100.0
  student_features:
    _target_: shiftlab.models.networks.encoder
    _partial_: true
    unit_length: true
  optimizer:
    _target_: torch.optim.Adam
    _partial_: true
    lr: 0.001
  pretrain_iterations: 30
  iterations: 4
ablation:
  name: none
  setting: null
diagnostics:
  evaluation:
    _target_: shiftlab.callbacks.evaluation.Evaluation
config_dir: null
