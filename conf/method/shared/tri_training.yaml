# What atda and atda_plus share: the system and its batches.
follow_target: ${recipe.follow_target}

for_own: # what changes for a user's own rows
  features: [recipe.follow_target=true, recipe.balanced=false]
  # A table's source is moved instead, so the network needs no statistics of the target.
  tables: [recipe.batch_norm=false]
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
  unlabeled_with_pseudo_labels: ${recipe.unlabeled_with_pseudo_labels}
  one_head: ${recipe.one_head}
  unit_second_scores: ${recipe.unit_second_scores}
datamodule:
  sparse_batches: ${oc.select:recipe.encoder.sparse_inputs,false}
  pretrain_iterations: ${recipe.pretrain_iterations}
  pretrain_batches:
    labelers: {pools: [source], rows: "${recipe.pretrain_rows}"}
    target_head: {pools: [source], rows: "${recipe.pretrain_rows}"}
    unlabeled: {pools: [target], rows: "${recipe.pretrain_unlabeled_rows}", optional: true}
  iterations: ${recipe.iterations}
  batches:
    labelers: {pools: [source, pseudo], rows: "${recipe.labeler_rows}", balanced: "${recipe.balanced}"}
    target_head: {pools: [pseudo], rows: "${recipe.target_head_rows}", balanced: "${recipe.balanced}"}
    unlabeled: {pools: [target], rows: "${recipe.unlabeled_rows}", optional: true}
logs:
  Training: [loss]
  Tri-training: [f1_accuracy, f2_accuracy, ft_accuracy, target_head_loss, weight_constraint]
  Pseudo-labels: [pseudo_label_accuracy, pseudo_label_count, candidate_count]
