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
evidence: true
calibrate: false
data_dir: /somewhere/cache/data
cache_dir: /somewhere/cache
output_dir: /somewhere/runs/pixels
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
  kind: images
  source: /somewhere/source
  target: /somewhere/target
  test: target
  labeled: null
  use_target_labels: false
  label: null
  text: null
  categorical: null
  ignore: null
  decimal: auto
  backbone: auto
  image_size: 8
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
  steps: 2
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
    regularizers: null
    decay: null
    clean_finish: null
    averaging: null
    learning_rate:
      _target_: shiftlab.callbacks.learning_rate.InverseDecay
      power: 0.75
    final_drop: null
    statistics:
      _target_: shiftlab.callbacks.target_statistics.TargetStatistics
      rows: 2000
  system:
    encoder:
      _target_: shiftlab.models.networks.encoder
      _partial_: true
      convolutions:
      - 3
      units: []
      activation: relu
      batch_norm: true
      normalize_last: false
      input_dropout: 0.2
      normalized_convolutions: all
      pixel_mean: 0.3
    optimizer:
      _target_: torch.optim.Adam
      _partial_: true
      lr: 0.003
      fused: true
    _target_: shiftlab.systems.dann.DANN
    head:
      _target_: shiftlab.models.networks.head
      _partial_: true
      units:
      - 4
      batch_norm: true
      normalize_last: false
      dropout: 0.5
    mixed_batches: false
    domain_units:
    - 100
    reversal: 1.0
  uses:
  - source
  - target
recipe:
  mixed_precision: false
  batch_norm: true
  normalize_last: false
  encoder:
    _target_: shiftlab.models.networks.encoder
    _partial_: true
    convolutions:
    - 3
    units: []
    activation: relu
    batch_norm: true
    normalize_last: false
    input_dropout: 0.2
    normalized_convolutions: all
    pixel_mean: 0.3
  labeler_head:
    _target_: shiftlab.models.networks.head
    _partial_: true
    units:
    - 4
    batch_norm: true
    normalize_last: false
    dropout: 0.5
  target_head:
    _target_: shiftlab.models.networks.head
    _partial_: true
    units:
    - 4
    batch_norm: true
    normalize_last: false
    dropout: 0.5
  steps: 2
  final_steps: 2
  final_factor: 0.1
  labeler_rows: 64
  target_head_rows: 128
  pretrain_unlabeled_rows: 64
  unlabeled_rows: 0
  unlabeled_with_pseudo_labels: true
  statistics_rows: 2000
  balanced: true
  follow_target: false
  threshold: 0.95
  weight_constraint: 0.001
  constraint_rows: null
  first_candidates: 5000
  most_candidates: 10000
  growth_steps: 20
  never_shrink: true
  stop_target_gradient: false
  stop_labeler_gradient: false
  one_head: false
  baseline:
    optimizer: adam
    lr: 0.003
    decay_power: 0.75
    final_drop: null
    mixed_batches: false
    atda:
      _target_: torch.optim.SGD
      _partial_: true
      lr: 0.02
      momentum: 0.9
      weight_decay: 0.0005
    sgd:
      _target_: torch.optim.SGD
      _partial_: true
      lr: 0.003
      momentum: 0.9
    adam:
      _target_: torch.optim.Adam
      _partial_: true
      lr: 0.003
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
    - 8
    - 8
    reconstruction: 0.01
    difference: 0.075
    similarity: 0.25
  drcn:
    decoder_filters: 16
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
    weight: 1.0
  cdan:
    domain_units:
    - 256
    weight: 1.0
  mcc:
    temperature: 2.5
    weight: 1.0
  shot:
    weight: 0.1
  fixmatch:
    strong:
      _target_: shiftlab.models.augmentation.Augmentation
      warp: 0.8
      tone: 1.0
      erase: 1.0
    threshold: 0.95
    weight: 1.0
  self_training:
    threshold: 0.9
  student_features:
    _target_: shiftlab.models.networks.encoder
    _partial_: true
    unit_length: true
  optimizer:
    _target_: torch.optim.SGD
    _partial_: true
    lr: 0.02
    momentum: 0.9
    weight_decay: 0.0005
  pretrain_iterations: 30
  iterations: 4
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
config_dir: null
