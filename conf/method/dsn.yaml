# @package method
defaults:
  - shared/two_domains@_here_
  - optional /recipe/dsn@_global_.recipe: ${kind}_${budget}
  - optional /recipe/dsn/for@_global_.recipe: ${scenario}_${budget}
  - _self_

name: dsn
revision: 1
uses: [source, target]
kinds: [images]
system:
  _target_: shiftlab.systems.dsn.DSN
  head: ${recipe.labeler_head}
  mixed_batches: ${recipe.baseline.mixed_batches}
  private_convolutions: ${recipe.dsn.private_convolutions}
  reconstruction: ${recipe.dsn.reconstruction}
  difference: ${recipe.dsn.difference}
  similarity: ${recipe.dsn.similarity}
  decoder_filters: 16
  domain_units: [100]
logs:
  Training: [loss, source_loss]
  Aligning the domains: [domain_loss]
  Reconstruction: [reconstruction_loss, difference_loss]
