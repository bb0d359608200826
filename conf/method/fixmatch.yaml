# @package method
defaults:
  - shared/two_domains@_here_
  - optional /recipe/later@_global_.recipe: ${scenario}_${budget}
  - optional /recipe/fixmatch@_global_.recipe: ${kind}_${budget}
  - _self_

name: fixmatch
revision: 1
uses: [source, target]
system:
  _target_: shiftlab.systems.fixmatch.FixMatch
  head: ${recipe.labeler_head}
  mixed_batches: ${recipe.baseline.mixed_batches}
  weak: ${recipe.fixmatch.weak}
  strong: ${recipe.fixmatch.strong}
  threshold: ${recipe.fixmatch.threshold}
  weight: ${recipe.fixmatch.weight}
logs:
  Training: [loss, source_loss]
  Learning from the target: [consistency_loss, accepted_share]
