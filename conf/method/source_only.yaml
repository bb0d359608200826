# ATDA's F and Ft on ATDA's schedule. It sees no target row, not even for normalisation statistics.
name: source_only
revision: 1
system:
  _target_: shiftlab.systems.supervised.Supervised
  encoder: ${recipe.encoder}
  head: ${recipe.target_head}
  optimizer: ${recipe.optimizer}
datamodule:
  sparse_batches: ${oc.select:recipe.encoder.sparse_inputs,false}
  pretrain_iterations: ${recipe.pretrain_iterations}
  iterations: ${recipe.iterations}
  batches:
    labeled: {pools: [source], rows: "${recipe.target_head_rows}"}
callbacks:
  learning_rate:
    _target_: shiftlab.callbacks.learning_rate.LearningRateDrop
    final_steps: ${recipe.final_steps}
    factor: ${recipe.final_factor}
