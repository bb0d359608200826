# @package method
defaults:
  - shared/two_domains@_here_
  - optional /recipe/dann@_global_.recipe: ${kind}_${budget}
  - _self_

name: dann
revision: 1
uses: [source, target]
system:
  _target_: shiftlab.systems.dann.DANN
  head: ${recipe.labeler_head}
  mixed_batches: ${recipe.baseline.mixed_batches}
  domain_units: ${recipe.dann.domain_units}
  reversal: ${recipe.dann.reversal}
logs:
  Training: [loss, source_loss]
  Aligning the domains: [domain_loss]
