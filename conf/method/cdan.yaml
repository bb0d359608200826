# @package method
defaults:
  - shared/two_domains@_here_
  - optional /recipe/later@_global_.recipe: ${scenario}_${budget}
  - _self_

name: cdan
revision: 1
uses: [source, target]
system:
  _target_: shiftlab.systems.cdan.CDAN
  head: ${recipe.labeler_head}
  mixed_batches: ${recipe.baseline.mixed_batches}
  domain_units: ${recipe.cdan.domain_units}
  weight: ${recipe.cdan.weight}
  entropy_weights: ${recipe.cdan.entropy_weights}
logs:
  Training: [loss, source_loss]
  Aligning the domains: [domain_loss]
