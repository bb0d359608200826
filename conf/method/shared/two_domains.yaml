# What the baselines share: ATDA's network, steps, iterations and target statistics.
defaults:
  - lent@_here_
  - optional /recipe/baselines@_global_.recipe: ${scenario}_${budget}
  - _self_

system:
  encoder: ${recipe.encoder}
  optimizer: ${recipe.baseline.${recipe.baseline.optimizer}}
datamodule:
  sparse_batches: ${oc.select:recipe.encoder.sparse_inputs,false}
  pretrain_iterations: ${recipe.pretrain_iterations}
  iterations: ${recipe.iterations}
  batches:
    source: {pools: [source], rows: "${recipe.labeler_rows}", balanced: "${recipe.balanced}"}
    target: {pools: [target], rows: "${recipe.baseline.target_rows}"}
callbacks:
  learning_rate:
    _target_: shiftlab.callbacks.learning_rate.InverseDecay
    power: ${recipe.baseline.decay_power}
  final_drop: ${recipe.baseline.final_drop}
  statistics:
    _target_: shiftlab.callbacks.target_statistics.TargetStatistics
    rows: ${recipe.statistics_rows}
logs:
  Training: [loss]
