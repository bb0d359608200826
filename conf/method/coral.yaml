# @package method
defaults:
  - shared/two_domains@_here_
  - _self_

name: coral
revision: 1
uses: [source, target]
system:
  _target_: shiftlab.systems.coral.CORAL
  head: ${recipe.labeler_head}
  mixed_batches: ${recipe.baseline.mixed_batches}
  weight: ${recipe.coral.weight}
