# @package method
defaults:
  - shared/two_domains@_here_
  - optional /recipe/later@_global_.recipe: ${scenario}_${budget}
  - _self_

name: fixmatch
revision: 1
uses: [source, target]
system:
  _target_: shiftlab.systems.fixmatch.FixMatch
  head: ${recipe.labeler_head}
  mixed_batches: ${recipe.baseline.mixed_batches}
  strong: ${recipe.fixmatch.strong}
  threshold: ${recipe.fixmatch.threshold}
  weight: ${recipe.fixmatch.weight}
