# @package method
# It sees no target row, not even for normalisation statistics.
defaults:
  - shared/supervised@_here_
  - shared/lent@_here_
  - optional /recipe/source_only@_global_.recipe: ${kind}_${budget}
  - _self_

name: source_only
revision: 1
uses: [source]
callbacks:
  learning_rate:
    _target_: shiftlab.callbacks.learning_rate.LearningRateDrop
    final_steps: ${recipe.final_steps}
    factor: ${recipe.final_factor}
