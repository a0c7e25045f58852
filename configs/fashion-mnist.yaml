# For many small grey photos: a CNN from scratch, a fine-tuned transformer and a frozen backbone.
parameters:
  config:
    name: fashion-mnist
    catalog:
      source: sample:fashion-mnist
      validation_share: 0.05
    members:
      - name: residual-cnn
        backbone: cnn
        size: 32
        cnn: {filters: [32, 64, 128], residual: true, batch_norm: true, grey: true}
        augmentation: {shift: 0.07, flip: true, cutout: 0.35}
        mirror: true
        training: &training
          epochs: 28
          patience: null
          batch: 128
          learning_rate: 0.004
          schedule: cosine
          weight_decay: 0.1
          label_smoothing: 0.1
      - backbone: dinov2-small
        size: 56
        unfreeze: all
        training: {<<: *training, epochs: 2, learning_rate: 0.002, weight_decay: 0.01}
      - backbone: mobilenet-v3
        size: 112
        trials: 0
    search: {members: best}
