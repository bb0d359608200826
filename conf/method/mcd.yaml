# @package method
defaults:
  - shared/two_domains@_here_
  - optional /recipe/later@_global_.recipe: ${scenario}_${budget}
  - _self_

name: mcd
revision: 1
uses: [source, target]
system:
  _target_: shiftlab.systems.mcd.MCD
  head: ${recipe.labeler_head}
  encoder_updates: ${recipe.mcd.encoder_updates}
  weight: ${recipe.mcd.weight}
logs:
  Aligning the domains: [discrepancy]
