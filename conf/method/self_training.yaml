# @package method
defaults:
  - shared/two_domains@_here_
  - optional /recipe/later@_global_.recipe: ${scenario}_${budget}
  - _self_

name: self_training
revision: 1
uses: [source, target]
system:
  _target_: shiftlab.systems.self_training.SelfTraining
  head: ${recipe.labeler_head}
  mixed_batches: ${recipe.baseline.mixed_batches}
  threshold: ${recipe.self_training.threshold}
datamodule:
  pretrain_batches:
    source: {pools: [source], rows: "${recipe.labeler_rows}", balanced: "${recipe.balanced}"}
  batches:
    target: {pools: [pseudo]}
callbacks:
  labeler:
    _target_: shiftlab.callbacks.pseudo_labeler.PseudoLabeler
    first_candidates: ${recipe.most_candidates}
    most_candidates: ${recipe.most_candidates}
    growth_steps: 1
    never_shrink: true
logs:
  Pseudo-labels: [pseudo_label_accuracy, pseudo_label_count, candidate_count]
