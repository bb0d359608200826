defaults:
  - shared/two_domains@_here_
  - _self_

name: dann
revision: 1
system:
  _target_: shiftlab.systems.dann.DANN
  head: ${recipe.labeler_head}
  mixed_batches: ${recipe.baseline.mixed_batches}
  domain_units: ${recipe.dann.domain_units}
  reversal: ${recipe.dann.reversal}
