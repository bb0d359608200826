name: entropy
revision: 1
uses: [source, target]
system:
  _target_: entropy.EntropyMinimization
  encoder: ${recipe.encoder}
  head: ${recipe.target_head}
  optimizer: ${recipe.optimizer}
  weight: 0.1
datamodule:
  iterations: ${recipe.iterations}
  batches:
    source: {pools: [source], rows: 64}
    target: {pools: [target], rows: 64}
