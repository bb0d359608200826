# @package method
defaults:
  - /teacher@teacher: mlp
  - _self_

name: gdsda_plus
revision: 1
uses: [target, target_labels, teachers]
mixed_precision: false
steps: 0
system:
  _target_: shiftlab.systems.gdsda_plus.GDSDAPlus
  features: ${recipe.student_features}
  cost: 0.5
  temperature: 3
  rounds: 10
  student_weight: 1.0
  labeled_share: 0.3 # the labelled rows' total weight, as a share of the unlabelled rows'
  prior: estimated # from the teachers; or null for equal classes; or a list of the classes' shares
  prior_strength: 0.75 # 1 if the prior is certain, 0 to ignore it
datamodule:
  batches:
    target: {pools: [target], rows: all}
logs:
  Teachers: [teacher_test_accuracy, "teacher_*_test_accuracy"]
  Imitation: ["lambda/*"]

for_even_classes: [method.system.prior=null]
for_own: # what changes for a user's own rows
  tables: # their classes overlap, so the student stays close to its teachers
    - ++method.system.lift=1024
    - method.system.temperature=1
    - method.system.cost=5
    - method.system.student_weight=0.3
    - method.system.labeled_share=0.1
