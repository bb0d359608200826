# @package method
defaults:
  - shared/two_domains@_here_
  - optional /recipe/later@_global_.recipe: ${scenario}_${budget}
  - _self_

name: jan
revision: 1
uses: [source, target]
system:
  _target_: shiftlab.systems.jan.JAN
  head: ${recipe.labeler_head}
  mixed_batches: ${recipe.baseline.mixed_batches}
  weight: ${recipe.jan.weight}
logs:
  Training: [loss, source_loss]
  Aligning the domains: [mmd_loss]
