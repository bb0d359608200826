# @package method
# AdaBN (Li et al. 2016): source_only, with the target's statistics in each batch normalisation.
defaults:
  - source_only
  - _self_

name: adabn
revision: 1
uses: [source, target]
callbacks:
  statistics:
    _target_: shiftlab.callbacks.target_statistics.TargetStatistics
    rows: ${recipe.statistics_rows}
