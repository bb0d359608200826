# ATDA's paper where it speaks for every kind of data. docs/methods.md explains each departure.
mixed_precision: false # whether precision=auto may choose bfloat16
batch_norm: false
encoder:
  _target_: shiftlab.models.networks.encoder
  _partial_: true
  convolutions: []
  units: []
  activation: relu
  batch_norm: ${recipe.batch_norm}
  input_dropout: 0.0
labeler_head:
  _target_: shiftlab.models.networks.head
  _partial_: true
  units: []
  batch_norm: ${recipe.batch_norm}
  dropout: 0.0
target_head:
  _target_: shiftlab.models.networks.head
  _partial_: true
  units: ${recipe.labeler_head.units}
  batch_norm: false
  dropout: 0.0

steps: 30
final_steps: 0 # the last steps, at a tenth of the learning rate
labeler_rows: 64
target_head_rows: 128
pretrain_unlabeled_rows: 0
statistics_rows: 2000
balanced: false

threshold: 0.9
weight_constraint: 0.01
first_candidates: 5000
most_candidates: 40000
growth_steps: 20
never_shrink: ${budget.departures}
stop_target_gradient: false
stop_labeler_gradient: false

# GDSDA: what the linear student sees, and the start of each teacher.
student_features:
  _target_: shiftlab.models.networks.encoder
  _partial_: true
  unit_length: true
