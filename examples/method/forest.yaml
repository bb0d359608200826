defaults: [shared/scikit_learn@_here_, _self_]
name: forest
revision: 1
coded_columns: true # gaps reach it as NaN and categories as codes, not as flags and one-hot columns
estimator:
  _target_: sklearn.ensemble.RandomForestClassifier
  n_estimators: 200
