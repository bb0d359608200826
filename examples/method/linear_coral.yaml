defaults: [shared/skada@_here_, _self_]
name: linear_coral
revision: 1
estimator:
  _target_: skada.CORAL
  base_estimator: {_target_: sklearn.linear_model.LogisticRegression, max_iter: 1000}
