# @package method
# source_only with the network, augmentation, optimiser, averaging and schedule of atda_plus.
defaults:
  - shared/supervised@_here_
  - shared/plus@_here_
  - _self_
  - override /family@_global_.family: plus

name: source_only_plus
revision: 1
uses: [source]
