# @package method
defaults:
  - shared/two_domains@_here_
  - optional /recipe/vfae@_global_.recipe: ${kind}_${budget}
  - _self_

name: vfae
revision: 1
uses: [source, target]
kinds: [counts]
system:
  _target_: shiftlab.systems.vfae.VFAE
  mixed_batches: ${recipe.baseline.mixed_batches}
  code_width: ${recipe.vfae.code_width}
  second_units: ${recipe.vfae.second_units}
  classification: ${recipe.vfae.classification}
  mmd: ${recipe.vfae.mmd}
logs:
  Training: [loss, source_loss]
  Aligning the domains: [mmd_loss]
  Reconstruction: [reconstruction_loss, divergence_loss]
