# @package method
defaults:
  - shared/two_domains@_here_
  - optional /recipe/later@_global_.recipe: ${scenario}_${budget}
  - _self_

name: mdd
revision: 1
uses: [source, target]
system:
  _target_: shiftlab.systems.mdd.MDD
  head: ${recipe.labeler_head}
  mixed_batches: ${recipe.baseline.mixed_batches}
  margin: ${recipe.mdd.margin}
  reversal: ${recipe.mdd.reversal}
logs:
  Training: [loss, source_loss]
  Aligning the domains: [source_disparity_loss, target_disparity_loss]
