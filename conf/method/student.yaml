# @package method
# Corrects models that exist already, as `shiftlab adapt` does without a source; see docs/in-use.md.
defaults:
  - /teacher@teacher: mlp
  - _self_

name: student
revision: 2
uses: [target, target_labels, teachers]
keeps_teachers: true # they stay a part of the saved model
mixed_precision: false
datamodule: null
steps: 0
learner:
  _target_: shiftlab.experiments.training.committee_learner.StudentLearner
logs:
  Teachers: [teacher_test_accuracy, "teacher_*_test_accuracy"]
  Committee: ["members/*"]
