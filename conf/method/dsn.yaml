defaults:
  - shared/two_domains@_here_
  - _self_

name: dsn
revision: 1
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
