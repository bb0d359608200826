# @package method
defaults:
  - /teacher@teacher: mlp
  - _self_

name: gdsda_grid
revision: 1
uses: [target, target_labels, teachers]
mixed_precision: false
steps: 0
needs_labels: true
oracle: test_labels
system:
  _target_: shiftlab.systems.gdsda_grid.GDSDAGrid
  features: ${recipe.student_features}
  cost: 0.5
  temperatures: [1, 2, 5, 10, 20, 50]
  divisions: 10
datamodule:
  batches:
    target: {pools: [target], rows: all}
    test: {pools: [oracle], rows: all}
logs:
  Teachers: [teacher_test_accuracy, "teacher_*_test_accuracy"]
  Imitation: [lambda_hard, "lambda/*", temperature]
