# Later entries win. explain=true shows which of them set each value.
defaults:
  - _self_
  # 1. What all methods share on this kind of data. A scenario may name another recipe.
  - recipe: ${kind}_${budget}
  # 2. The method: the family of recipes that it names, then its own file.
  - family: null
  - method: atda
  # Hydra lets a method's defaults refer only to groups that stand below it.
  - budget: quick
  - kind: features # each scenario overrides this
  # 3. The scenario's exceptions: for all methods, then for a family.
  - scenario: printed_handwritten
  - optional recipe/exceptions@recipe: ${scenario}_${family}
  # 4. The ablation, and what else it needs in this scenario.
  - ablation: none
  - optional recipe/ablated@recipe: ${scenario}_${budget}_${ablation}
  - diagnostics: basic
  # Lightning's own parts; see docs/lightning.md.
  - trainer: default
  - logger: null
  - callbacks: null
  - sweep: null
  - override hydra/job_logging: none
  - override hydra/hydra_logging: none

seed: 0
teachers: [sources] # GDSDA's teachers: `sources`, run folders, or files of class scores
encoder:
  _target_: null # your own nn.Module in place of the recipe's encoder
assume: # what a method may take for granted about the task; a scenario sets these
  even_classes: false # both domains have about equally many rows of each class
  invert: false # light on dark is the same class as dark on light
  recolor: false # colours say nothing of the class
  neighbors: false # other objects may stand at the left and right edges
  mirror: false # left and right may be swapped
  outline: false # a line drawing of a photo keeps its class; for fine-tuning
goal: # what you know or want of the target's classes
  objective: accuracy # or balanced: each class counts equally, however rare
  classes: null # those that can occur
  shares: null # one for each of those classes, if known
  positive: null # the class whose rows are flagged, by at most one of the next three
  threshold: null # from this probability on
  recall: null # so that this fraction of them is found
  cost_ratio: null # since a miss costs as much as so many false alarms
evidence: false # true: judge the run, with target labels or without
calibrate: false # true: make the probabilities as sure as the model is likely to be right on the target

logger: {} # beside the run's own curves, and wandb's copy of them
callbacks: {} # beside the method's own

data_dir: null # null: SHIFTLAB_DATA_DIR, or else inside the cache folder
cache_dir: null # null: SHIFTLAB_CACHE_DIR, or else the user's cache folder
output_dir: outputs

device: auto # auto, cpu, cuda, cuda:<index>, or mps for Apple's GPU
precision: auto # auto, 32-true, bf16-mixed or 16-mixed
threads: auto # auto: a fair share of the cores, at most OMP_NUM_THREADS
jobs_per_gpu: 1
trust_code: false # let a teacher's saved model import the user's own classes

dry_run: false # list the runs and stop
explain: false # show each setting, its value and the layer that set it, and stop
prepare: false # fetch data and weights and stop
force: false # true: rerun finished runs; changed: damaged ones, beside those whose code differs
repeat: null # a run folder to take every setting from

tune:
  trials: 0
  objective: target_validation_accuracy # or one with no target label; see docs/choosing.md
  seed: 1000 # of the trials and the search; the winner runs on `seed`
  batch: 2 # trials that run side by side

compare:
  folds: 0 # above 0: cross-validate over the labelled target rows, and refit the best
  current: null # a score file of the model in use
  methods: [source_only, source_plus_labels, atda, atda_plus, gdsda, gdsda_plus]

wandb:
  mode: ${oc.env:WANDB_MODE,offline} # offline, online or disabled
  project: ${oc.env:WANDB_PROJECT,shiftlab}
  entity: ${oc.env:WANDB_ENTITY,null}
  group: ${oc.env:WANDB_RUN_GROUP,${oc.select:sweep.name,runs}}
  tags: ${oc.env:WANDB_TAGS,null} # a list, or one text with commas
  log_model: false

scenario:
  _target_: shiftlab.datamodules.scenario.Scenario
  name: ???
  validation_rows: 0
  source_validation_rows: 0
  shots: 0
  labeled_rows: 0
  missing_classes: 0
  unlabeled_per_class: null
  unlabeled_share: 1.0
  target_rows: null
  imbalance: 1.0

method:
  name: ???
  revision: ???
  kinds: [images, counts, features]
  uses: [source, target, target_labels] # and teachers
  oracle: null # target_labels or test_labels: the hidden labels that it is handed openly
  needs_labels: false
  mixed_precision: ${recipe.mixed_precision}
  steps: ${recipe.steps}
  teacher: null
  datamodule:
    _target_: shiftlab.datamodules.in_memory.InMemoryDataModule
  callbacks: {}
  logs: {} # for each of its sections of the dashboard, the keys that it writes

hydra:
  output_subdir: null
  job:
    chdir: false
  sweep:
    subdir: ""
  help:
    app_name: shiftlab
    template: |
      Make a model that was trained on one kind of data work on another.

        shiftlab adapt SOURCE TARGET --out DIR                    from your data to a model
        shiftlab predict | check | report | export | dashboard    each has its own --help

      In experiments, every setting is a Hydra override.

        shiftlab scenario=amazon_books_dvd method=atda seed=0     one run
        shiftlab -m method=source_only,atda 'seed=range(3)'       a sweep; repeat it to resume
        shiftlab sweep=atda_table3 hydra/launcher=local           a published table, on every core
        shiftlab scenario=custom scenario.source=A scenario.target=B   your own files
        shiftlab ... dry_run=true | prepare=true | force=true     list, fetch data, or rerun
        shiftlab repeat=RUN_DIR output_dir=DIR                    a run again, from its folder
        shiftlab ... explain=true                                 every setting, and what set it
        shiftlab --config-dir DIR ...                             with your own methods and data

      $APP_CONFIG_GROUPS
