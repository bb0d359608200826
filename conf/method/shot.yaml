# @package method
defaults:
  - shared/two_domains@_here_
  - optional /recipe/later@_global_.recipe: ${scenario}_${budget}
  - optional /recipe/shot/for@_global_.recipe: ${scenario}_${budget}
  - _self_

name: shot
revision: 2
uses: [source, target]
starts_from_model: true # with teachers=[RUN], it opens no source
system:
  _target_: shiftlab.systems.shot.SHOT
  head: ${recipe.labeler_head}
  weight: ${recipe.shot.weight}
datamodule:
  # It never sees the source again, so step 0 is as long as the whole of source_only's training.
  pretrain_steps: ${recipe.steps}
  pretrain_batches:
    source: {pools: [source], rows: "${recipe.labeler_rows}", balanced: "${recipe.balanced}"}
  batches:
    source: {rows: 0, optional: true}
    target: {pools: [pseudo]}
callbacks:
  labeler:
    _target_: shiftlab.callbacks.pseudo_labeler.CentroidLabeler
    rows: ${recipe.most_candidates}
logs:
  Training: [loss, source_loss]
  Learning from the target: [information_loss, centroid_loss]
  Pseudo-labels: [pseudo_label_accuracy, pseudo_label_count, candidate_count]
