# ATDA's paper where it speaks for every kind of data. docs/methods.md explains each departure.
mixed_precision: false # whether precision=auto may choose bfloat16
batch_norm: false
normalize_last: false # a fully connected layer is normalised after its activation
encoder:
  _target_: shiftlab.models.networks.encoder
  _partial_: true
  convolutions: []
  units: []
  activation: relu
  batch_norm: ${recipe.batch_norm}
  normalize_last: ${recipe.normalize_last}
  input_dropout: 0.0
labeler_head:
  _target_: shiftlab.models.networks.head
  _partial_: true
  units: []
  batch_norm: ${recipe.batch_norm}
  normalize_last: ${recipe.normalize_last}
  dropout: 0.0
target_head:
  _target_: shiftlab.models.networks.head
  _partial_: true
  units: ${recipe.labeler_head.units}
  batch_norm: false
  normalize_last: ${recipe.normalize_last}
  dropout: 0.0

steps: 30
final_steps: 0 # the last steps, whose learning rate is multiplied by final_factor
final_factor: 0.1
labeler_rows: 64
pretrain_rows: ${recipe.labeler_rows}
target_head_rows: 128
pretrain_unlabeled_rows: 0
unlabeled_rows: 0
unlabeled_with_pseudo_labels: true # they join the target head's batches after pre-training too
statistics_rows: 2000
balanced: false
follow_target: false # first move the source towards the target, allowing for other class shares

threshold: 0.9
weight_constraint: 0.01
constraint_rows: null # null: exact; a number: estimated from that many rows of the product
first_candidates: 5000
most_candidates: 40000
growth_steps: 20
never_shrink: ${budget.departures}
stop_target_gradient: false
stop_labeler_gradient: false
one_head: false
unit_second_scores: false

# The baselines; see docs/baselines.md.
baseline:
  optimizer: atda # atda (the one above), sgd or adam
  lr: 0.01 # of sgd and adam
  decay_power: 0.75
  final_drop: null # a callback that lowers the rate at the end; it needs decay_power=0
  mixed_batches: false
  target_rows: ${recipe.labeler_rows}
  atda: ${recipe.optimizer}
  sgd: {_target_: torch.optim.SGD, _partial_: true, lr: "${recipe.baseline.lr}", momentum: 0.9}
  adam: {_target_: torch.optim.Adam, _partial_: true, lr: "${recipe.baseline.lr}", fused: true}
dann: {domain_units: [100], reversal: 1.0}
mmd: {weight: 0.25, on_encoder: false, scaled_kernels: false}
dsn: {private_convolutions: [32, 64], reconstruction: 0.01, difference: 0.075, similarity: 0.25}
drcn: {decoder_filters: 100, corruption: 0.2}
knn_ad: {neighbors: 15, least_share: 0.8, margin: 0.5, weight: 1.0, source_anchors: false, target_dropout: 0.0}
vfae: {code_width: 50, second_units: [300], classification: 100.0, mmd: 100.0}
coral: {weight: 1.0}
cdan: {domain_units: [256], weight: 1.0, entropy_weights: true}
mcc: {temperature: 2.5, weight: 1.0}
mcd: {encoder_updates: 4, weight: 1.0}
mdd: {margin: 4.0, reversal: 0.02}
jan: {weight: 1.0}
adda: {domain_units: [500, 500], lr: 0.0001}
shot: {weight: 0.3}
fixmatch: {weak: null, strong: null, threshold: 0.95, weight: 1.0}
self_training: {threshold: 0.9}

# GDSDA: what the linear student sees, and the start of each teacher.
student_features:
  _target_: shiftlab.models.networks.encoder
  _partial_: true
  unit_length: true
