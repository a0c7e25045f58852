# Paper B of docs/methods.md: a small ViT from scratch tags, and DINOv2 with flat L2 searches.
parameters:
  config:
    name: small-vit
    catalog:
      source: sample:fashion-mnist
    members:
      - backbone: vit
        size: 72
        vit: {patch: 6, width: 64, blocks: 8, heads: 4, mlp_width: 128}
        dense: {widths: [2048, 1024]}
        augmentation: {rotation: 7.2, zoom: 0.02} # The paper's 0.02 of a full turn.
        training: {epochs: 50, patience: null, batch: 256, learning_rate: 0.001, weight_decay: 0.0001}
      - backbone: dinov2-small
        head: none
    search: {members: [dinov2-small], metric: euclidean}
