# Ours, for many small grey photos: two residual CNNs from scratch, each averaged with its mirror image.
parameters:
  config:
    name: fashion-mnist
    catalog:
      source: sample:fashion-mnist
      validation_share: 0.05
    members:
      - &residual
        name: wide
        backbone: cnn
        size: 28
        cnn: {filters: [48, 96, 192], residual: true, batch_norm: true, grey: true}
        augmentation: {shift: 0.07, flip: true, cutout: 0.35}
        mirror: true
        training:
          epochs: 28
          patience: null
          batch: 128
          learning_rate: 0.004
          schedule: cosine
          weight_decay: 0.1
          label_smoothing: 0.1
      - <<: *residual
        name: fine
        size: 32
        cnn: {filters: [32, 64, 128], residual: true, batch_norm: true, grey: true}
    ensemble:
      candidates: [average]
