name: plain
revision: 1
uses: [source]
system:
  _target_: lightning_ways.Plain
  encoder: ${recipe.encoder}
  head: ${recipe.target_head}
  optimizer: ${recipe.optimizer}
datamodule:
  iterations: 4
  batches:
    labeled: {pools: [source], rows: 16}
