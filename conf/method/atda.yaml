# @package method
defaults:
  - shared/tri_training@_here_
  - shared/lent@_here_
  - optional /recipe/atda/for@_global_.recipe: ${scenario}_${budget}
  - _self_

name: atda
revision: 1
uses: [source, target]
callbacks:
  learning_rate:
    _target_: shiftlab.callbacks.learning_rate.LearningRateDrop
    final_steps: ${recipe.final_steps}
    factor: ${recipe.final_factor}
  fading: ${oc.select:recipe.fading,null}
  # Before the labeller, which must see these statistics.
  statistics:
    _target_: shiftlab.callbacks.target_statistics.TargetStatistics
    rows: ${recipe.statistics_rows}
  labeler:
    _target_: shiftlab.callbacks.pseudo_labeler.PseudoLabeler
    first_candidates: ${recipe.first_candidates}
    most_candidates: ${recipe.most_candidates}
    growth_steps: ${recipe.growth_steps}
    never_shrink: ${recipe.never_shrink}
