# @package method
defaults:
  - shared/two_domains@_here_
  - optional /recipe/mmd/for@_global_.recipe: ${scenario}_${budget}
  - _self_

name: mmd
revision: 1
uses: [source, target]
system:
  _target_: shiftlab.systems.mmd.MMD
  head: ${recipe.labeler_head}
  mixed_batches: ${recipe.baseline.mixed_batches}
  weight: ${recipe.mmd.weight}
  on_encoder: ${recipe.mmd.on_encoder}
  scaled_kernels: ${recipe.mmd.scaled_kernels}
logs:
  Training: [loss, source_loss]
  Aligning the domains: [mmd_loss]
