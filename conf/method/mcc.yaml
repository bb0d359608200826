# @package method
defaults:
  - shared/two_domains@_here_
  - optional /recipe/later@_global_.recipe: ${scenario}_${budget}
  - optional /recipe/mcc@_global_.recipe: ${kind}_${budget}
  - _self_

name: mcc
revision: 1
uses: [source, target]
system:
  _target_: shiftlab.systems.mcc.MCC
  head: ${recipe.labeler_head}
  mixed_batches: ${recipe.baseline.mixed_batches}
  temperature: ${recipe.mcc.temperature}
  weight: ${recipe.mcc.weight}
logs:
  Training: [loss, source_loss]
  Learning from the target: [confusion_loss]
