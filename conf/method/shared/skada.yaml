# An estimator of the library skada as a method. Name it and its settings under `estimator`.
defaults:
  - scikit_learn@_here_
  - _self_

uses: [source, target]
learner:
  _target_: shiftlab.experiments.training.skada_learner.SkadaLearner
