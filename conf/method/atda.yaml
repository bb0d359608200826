name: atda
revision: 1
system:
  _target_: shiftlab.systems.atda.ATDA
  encoder: ${recipe.encoder}
  labeler_head: ${recipe.labeler_head}
  target_head: ${recipe.target_head}
  optimizer: ${recipe.optimizer}
  threshold: ${recipe.threshold}
  weight_constraint: ${recipe.weight_constraint}
  constraint_rows: ${recipe.constraint_rows}
  stop_target_gradient: ${recipe.stop_target_gradient}
  stop_labeler_gradient: ${recipe.stop_labeler_gradient}
datamodule:
  sparse_batches: ${oc.select:recipe.encoder.sparse_inputs,false}
  pretrain_iterations: ${recipe.pretrain_iterations}
  pretrain_batches:
    labelers: {pools: [source], rows: "${recipe.labeler_rows}"}
    target_head: {pools: [source], rows: "${recipe.labeler_rows}"}
    unlabeled: {pools: [target], rows: "${recipe.pretrain_unlabeled_rows}", optional: true}
  iterations: ${recipe.iterations}
  batches:
    labelers: {pools: [source, pseudo], rows: "${recipe.labeler_rows}", balanced: "${recipe.balanced}"}
    target_head: {pools: [pseudo], rows: "${recipe.target_head_rows}", balanced: "${recipe.balanced}"}
    unlabeled: {pools: [target], rows: "${recipe.unlabeled_rows}", optional: true}
callbacks:
  learning_rate:
    _target_: shiftlab.callbacks.learning_rate.LearningRateDrop
    final_steps: ${recipe.final_steps}
    factor: ${recipe.final_factor}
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
