# @package method
defaults:
  - /teacher@teacher: mlp
  - _self_

name: teacher_only
revision: 1
uses: [target, teachers]
mixed_precision: false
steps: 0
system:
  _target_: shiftlab.systems.teacher_only.TeacherOnly
datamodule:
  batches: {}
logs:
  Teachers: [teacher_test_accuracy, "teacher_*_test_accuracy"]
