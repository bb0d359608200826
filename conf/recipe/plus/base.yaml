# What the recipes of atda_plus share. docs/methods.md explains each ingredient.
revision: 1 # of atda_plus, whose results change for one kind of data at a time
normalize_last: false
augmentation: null
share_correction: null
fading: null
clean_share: 0.0
label_smoothing: 0.0
decay_share: 0.5
averaging: 0.95
labeled_rows: 16
pretrain_rows: ${recipe.labeler_rows}
unit_second_scores: false
pretrain_unlabeled_rows: 0
unlabeled_rows: 0
unlabeled_with_pseudo_labels: true
statistics_depth: null
balanced: false
even_pools: true
threshold: 0.0
weight_constraint: 0.001
constraint_rows: null
most_candidates: 40000
selector:
  _target_: shiftlab.models.selection.ClassAwareSelector
  threshold: ${recipe.threshold}
  first_share: 0.4
  last_share: 0.95
  grown_at: 0.7
  alignment: 0.0
  align_from: 0.5
  tolerance: 1.3

# For the other methods, under family=plus.
baseline: {optimizer: atda, decay_power: 0}
fixmatch:
  strong: ${recipe.augmentation}
lent:
  regularizers:
    _target_: shiftlab.callbacks.regularizers.Regularizers
    augmentation: ${recipe.augmentation}
    label_smoothing: ${recipe.label_smoothing}
  decay: {_target_: shiftlab.callbacks.learning_rate.LinearDecay, share: "${recipe.decay_share}"}
  clean_finish: {_target_: shiftlab.callbacks.clean_finish.CleanFinish, share: "${recipe.clean_share}"}
  averaging: {_target_: shiftlab.callbacks.weight_averaging.WeightAveraging, decay: "${recipe.averaging}"}
