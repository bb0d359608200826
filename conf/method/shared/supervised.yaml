# ATDA's F and Ft on its schedule, trained on the source.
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
logs:
  Training: [loss]
