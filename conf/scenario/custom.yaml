# @package _global_
# The user's own files; see docs/own-data.md. The kind and the recipe are chosen from the data.
# null stands for the default, which is that of `shiftlab adapt`.
defaults:
  - override /method: committee

scenario:
  _target_: null
  name: custom
  source: null # a path, or a list of them
  target: null
  test: null # a path, or `target`
  labeled: null # a file of labelled target rows
  labels: null # a filled-in to_label.csv
  schema: null # an edited schema.csv
  describe: null # a file with a phrase for each class
  use_target_labels: null
  absent_classes: null

  label: null
  task: null
  level: null
  id: null
  domain: null
  group: null
  weight: null
  text: null
  categorical: null
  ignore: null
  keep: null
  no_label: null
  exact_labels: null

  decimal: null
  dates: null
  encoding: null
  sheet: null
  skip_unreadable: null
  sample: null

  backbone: null
  image_size: null
  text_model: null
  text_tokens: null
  finetune: null

evidence: true
calibrate: true
