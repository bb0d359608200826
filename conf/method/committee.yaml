# @package method
# Members that guess differently, and vote; see docs/committee.md.
defaults:
  - atda_plus@member
  - _self_

name: committee
revision: 3
uses: [source, target, target_labels]
datamodule: null
steps: 0
learner:
  _target_: shiftlab.experiments.training.committee_learner.CommitteeLearner
  trees: 90 # in the forest
  target_rows: 6000
member:
  kinds: [images, counts] # for other data it is left out
  steps: ${recipe.steps}
  datamodule:
    _target_: shiftlab.datamodules.in_memory.InMemoryDataModule
logs:
  Committee: ["members/*", "views/*", agreement, names]
