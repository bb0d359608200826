# @package method
# ATDA's system and step, with the ingredients in recipe/plus.
defaults:
  - shared/tri_training@_here_
  - shared/plus@_here_
  - _self_
  - override /family@_global_.family: plus

name: atda_plus
revision: ${recipe.revision}
uses: [source, target, target_labels]
datamodule:
  pretrain_batches:
    labeled: {pools: [labeled], rows: "${recipe.labeled_rows}", optional: true}
  batches:
    labelers: {even_pools: "${recipe.even_pools}"}
    labeled: {pools: [labeled], rows: "${recipe.labeled_rows}", optional: true}
callbacks:
  clean_finish:
    _target_: shiftlab.callbacks.clean_finish.CleanFinish
    share: ${recipe.clean_share}
  # After the averaging and before the labeller, which must see both.
  statistics:
    _target_: shiftlab.callbacks.target_statistics.TargetStatistics
    rows: ${recipe.statistics_rows}
    depth: ${recipe.statistics_depth}
  labeler:
    _target_: shiftlab.callbacks.pseudo_labeler.PseudoLabeler
    first_candidates: ${recipe.most_candidates}
    most_candidates: ${recipe.most_candidates}
    growth_steps: 1
    never_shrink: true
    selector: ${recipe.selector}
  share_correction: ${recipe.share_correction}

for_even_classes: [recipe.selector.alignment=1.0]
