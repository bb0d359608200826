# @package method
defaults:
  - /teacher@teacher: mlp
  - _self_

name: gdsda
revision: 1
uses: [target, target_labels, teachers]
mixed_precision: false
steps: 0
needs_labels: true
system:
  _target_: shiftlab.systems.gdsda.GDSDA
  features: ${recipe.student_features}
  cost: 0.5
  temperature: 20
  multi_source_temperature: ${budget.multi_source_temperature}
  iterations: 50
  screen_teachers: ${budget.departures}
datamodule:
  batches:
    target: {pools: [target], rows: all}
logs:
  Teachers: [teacher_test_accuracy, "teacher_*_test_accuracy"]
  Imitation: [lambda_hard, "lambda/*", temperature]
