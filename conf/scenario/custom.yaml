# @package _global_
# The user's own files; see docs/own-data.md. The kind and the recipe are chosen from the data.
scenario:
  _target_: shiftlab.datamodules.custom.CustomScenario
  name: custom
  source: null # a path, or a list of them
  target: null
  test: null # a path, or `target`
  labeled: null # a file of labelled target rows
  use_target_labels: false
  label: null
  text: null
  categorical: null
  ignore: null
  decimal: auto
  backbone: auto
  image_size: null
  text_model: tfidf
  embed:
    _target_: shiftlab.models.pretrained.embed
    _partial_: true

evidence: true
