# @package method
# scikit-learn's own defaults.
defaults:
  - shared/scikit_learn@_here_
  - _self_

name: boosted_trees
revision: 1
coded_columns: true
estimator:
  _target_: sklearn.ensemble.HistGradientBoostingClassifier
  learning_rate: 0.1
  max_iter: 100
  max_leaf_nodes: 31
  max_depth: null
  min_samples_leaf: 20
  l2_regularization: 0.0
  class_weight: null
