# @package method
defaults:
  - shared/scikit_learn@_here_
  - _self_

name: logistic
revision: 1
estimator:
  _target_: sklearn.linear_model.LogisticRegression
  C: 1.0
  class_weight: null
  max_iter: 1000
