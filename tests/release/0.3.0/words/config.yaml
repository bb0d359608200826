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
evidence: false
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
  kind: counts
  source: /somewhere/source_notes.csv
  target: /somewhere/target_notes.csv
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
  whole_texts: true
method:
  name: committee
  revision: 1
  kinds:
  - images
  - counts
  - features
  oracle: null
  needs_labels: false
  mixed_precision: false
  steps: 0
  teacher: null
  datamodule: null
  callbacks: {}
  member:
    follow_target: false
    system:
      _target_: shiftlab.systems.atda.ATDA
      encoder:
        _target_: shiftlab.models.networks.encoder
        _partial_: true
        convolutions: []
        units:
        - 8
        activation: none
        batch_norm: false
        normalize_last: false
        input_dropout: 0.6
        sparse_inputs: true
        log_counts: true
        tf_idf: true
        emphasis: 0.6
      labeler_head:
        _target_: shiftlab.models.networks.head
        _partial_: true
        units: []
        batch_norm: false
        normalize_last: false
        dropout: 0.0
      target_head:
        _target_: shiftlab.models.networks.head
        _partial_: true
        units: []
        batch_norm: false
        normalize_last: false
        dropout: 0.0
      optimizer:
        _target_: torch.optim.SGD
        _partial_: true
        lr: 0.015
        momentum: 0.9
      threshold: 0.0
      weight_constraint: 0.001
      constraint_rows: null
      stop_target_gradient: false
      stop_labeler_gradient: false
      unlabeled_with_pseudo_labels: true
      one_head: false
      augmentation: null
      label_smoothing: 0.0
    datamodule:
      sparse_batches: true
      pretrain_iterations: 30
      pretrain_batches:
        labelers:
          pools:
          - source
          rows: 64
        target_head:
          pools:
          - source
          rows: 64
        unlabeled:
          pools:
          - target
          rows: 0
          optional: true
        labeled:
          pools:
          - labeled
          rows: 16
          optional: true
      iterations: 4
      batches:
        labelers:
          pools:
          - source
          - pseudo
          rows: 64
          balanced: false
          even_pools: false
        target_head:
          pools:
          - pseudo
          rows: 64
          balanced: false
        unlabeled:
          pools:
          - target
          rows: 0
          optional: true
        labeled:
          pools:
          - labeled
          rows: 16
          optional: true
      _target_: shiftlab.datamodules.in_memory.InMemoryDataModule
    callbacks:
      learning_rate:
        _target_: shiftlab.callbacks.learning_rate.LinearDecay
        share: 0.5
      averaging:
        _target_: shiftlab.callbacks.weight_averaging.WeightAveraging
        decay: 0.98
      clean_finish:
        _target_: shiftlab.callbacks.clean_finish.CleanFinish
        share: 0.0
      statistics:
        _target_: shiftlab.callbacks.target_statistics.TargetStatistics
        rows: 0
        depth: null
      labeler:
        _target_: shiftlab.callbacks.pseudo_labeler.PseudoLabeler
        first_candidates: 40000
        most_candidates: 40000
        growth_steps: 1
        never_shrink: true
        selector:
          _target_: shiftlab.models.selection.ClassAwareSelector
          threshold: 0.0
          first_share: 0.5
          last_share: 0.95
          grown_at: 0.7
          alignment: 1.0
          align_from: 0.5
          tolerance: 1.3
      share_correction:
        _target_: shiftlab.callbacks.share_correction.ShareCorrection
        power: 1.5
    name: atda_plus
    revision: 2
    uses:
    - source
    - target
    - target_labels
    steps: 2
  uses:
  - source
  - target
  - target_labels
  learner:
    _target_: shiftlab.training.committee.learner.CommitteeLearner
    trees: 60
    target_rows: 6000
recipe:
  mixed_precision: false
  batch_norm: false
  normalize_last: false
  encoder:
    _target_: shiftlab.models.networks.encoder
    _partial_: true
    convolutions: []
    units:
    - 8
    activation: none
    batch_norm: false
    normalize_last: false
    input_dropout: 0.6
    sparse_inputs: true
    log_counts: true
    tf_idf: true
    emphasis: 0.6
  labeler_head:
    _target_: shiftlab.models.networks.head
    _partial_: true
    units: []
    batch_norm: false
    normalize_last: false
    dropout: 0.0
  target_head:
    _target_: shiftlab.models.networks.head
    _partial_: true
    units: []
    batch_norm: false
    normalize_last: false
    dropout: 0.0
  steps: 2
  final_steps: 0
  final_factor: 0.1
  labeler_rows: 64
  target_head_rows: 64
  pretrain_unlabeled_rows: 0
  unlabeled_rows: 0
  unlabeled_with_pseudo_labels: true
  statistics_rows: 0
  balanced: false
  follow_target: false
  threshold: 0.0
  weight_constraint: 0.001
  constraint_rows: null
  first_candidates: 5000
  most_candidates: 40000
  growth_steps: 20
  never_shrink: true
  stop_target_gradient: false
  stop_labeler_gradient: false
  one_head: false
  baseline:
    optimizer: atda
    lr: 0.01
    decay_power: 0
    final_drop: null
    mixed_batches: false
    atda:
      _target_: torch.optim.SGD
      _partial_: true
      lr: 0.015
      momentum: 0.9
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
    weight: 1.0
  cdan:
    domain_units:
    - 256
    weight: 1.0
  mcc:
    temperature: 2.5
    weight: 1.0
  shot:
    weight: 0.3
  fixmatch:
    strong: null
    threshold: 0.95
    weight: 1.0
  self_training:
    threshold: 0.9
  student_features:
    _target_: shiftlab.models.networks.encoder
    _partial_: true
    unit_length: true
    log_counts: true
  optimizer:
    _target_: torch.optim.SGD
    _partial_: true
    lr: 0.015
    momentum: 0.9
  pretrain_iterations: 30
  iterations: 4
  revision: 2
  augmentation: null
  share_correction:
    _target_: shiftlab.callbacks.share_correction.ShareCorrection
    power: 1.5
  clean_share: 0.0
  label_smoothing: 0.0
  decay_share: 0.5
  averaging: 0.98
  labeled_rows: 16
  statistics_depth: null
  even_pools: false
  selector:
    _target_: shiftlab.models.selection.ClassAwareSelector
    threshold: 0.0
    first_share: 0.5
    last_share: 0.95
    grown_at: 0.7
    alignment: 1.0
    align_from: 0.5
    tolerance: 1.3
  lent:
    regularizers:
      _target_: shiftlab.callbacks.regularizers.Regularizers
      augmentation: null
      label_smoothing: 0.0
    decay:
      _target_: shiftlab.callbacks.learning_rate.LinearDecay
      share: 0.5
    clean_finish:
      _target_: shiftlab.callbacks.clean_finish.CleanFinish
      share: 0.0
    averaging:
      _target_: shiftlab.callbacks.weight_averaging.WeightAveraging
      decay: 0.98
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
