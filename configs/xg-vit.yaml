# Paper D of docs/methods.md: a ViT that reads its class token, with 5-fold evaluation.
parameters:
  config:
    name: xg-vit
    catalog:
      source: sample:fashion-mnist
      folds: 5
    members:
      - backbone: vit
        size: 72
        vit: {patch: 6, width: 64, blocks: 8, heads: 5, class_token: true}
        training: {epochs: 25, patience: null, batch: 256, learning_rate: 0.001, weight_decay: 0.0001}
        cross_validate: true
