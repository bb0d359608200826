defaults:
  - shared/two_domains@_here_
  - _self_

name: drcn
revision: 1
kinds: [images]
system:
  _target_: shiftlab.systems.drcn.DRCN
  head: ${recipe.labeler_head}
  decoder_filters: ${recipe.drcn.decoder_filters}
  corruption: ${recipe.drcn.corruption}
