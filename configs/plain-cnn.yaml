# Paper C of docs/methods.md: the winner of its search. Set `trials` to search again.
parameters:
  config:
    name: plain-cnn
    catalog:
      source: sample:fashion-mnist
    members:
      - backbone: cnn
        size: 28
        cnn: {filters: [64, 128, 256], dropout: [0.4, 0.4, 0.4], grey: true}
        dense: {widths: [256, 128], dropout: [0.4]}
        training: {epochs: 50, patience: null, batch: 64}
        trials: 0
