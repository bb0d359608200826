# A scikit-learn classifier as a method. Name the class and its settings under `estimator`.
uses: [source] # add target_labels to train on the target's labelled rows too
mixed_precision: false
steps: 0
datamodule: null
coded_columns: false # true: gaps are NaN and categories are codes, where false has flags and one-hot columns
learner:
  _target_: shiftlab.experiments.training.scikit_learner.ScikitLearner
