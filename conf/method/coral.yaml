# @package method
defaults:
  - shared/two_domains@_here_
  - optional /recipe/later@_global_.recipe: ${scenario}_${budget}
  - _self_

name: coral
revision: 2
uses: [source, target]
system:
  _target_: shiftlab.systems.coral.CORAL
  head: ${recipe.labeler_head}
  mixed_batches: ${recipe.baseline.mixed_batches}
  weight: ${recipe.coral.weight}
  on_scores: true
logs:
  Training: [loss, source_loss]
  Aligning the domains: [coral_loss]
