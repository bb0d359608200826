# @package method
defaults:
  - shared/two_domains@_here_
  - optional /recipe/drcn@_global_.recipe: ${kind}_${budget}
  - optional /recipe/drcn/for@_global_.recipe: ${scenario}_${budget}
  - _self_

name: drcn
revision: 1
uses: [source, target]
kinds: [images]
system:
  _target_: shiftlab.systems.drcn.DRCN
  head: ${recipe.labeler_head}
  decoder_filters: ${recipe.drcn.decoder_filters}
  corruption: ${recipe.drcn.corruption}
logs:
  Reconstruction: [reconstruction_loss]
