# Paper C of docs/methods.md on photos: its CNN plain, with dropout, and with augmentation too.
parameters:
  config:
    name: plain-cnn-photos
    catalog:
      source: sample:fashion-mnist
      test_share: 0.1
    members:
      - &plain
        name: plain
        backbone: cnn
        size: 120
        cnn: {filters: [64, 128, 256], first_stride: 2}
        dense: {widths: [256, 128]}
        training: {epochs: 50, patience: null, batch: 32}
      - &dropout
        <<: *plain
        name: dropout
        cnn: {filters: [64, 128, 256], first_stride: 2, dropout: [0.4, 0.4]}
        dense: {widths: [256, 128], dropout: [0.4]}
      - <<: *dropout
        name: augmented
        augmentation: {rotation: 4, shift: 0.2, zoom: 0.2, flip: true}
    ensemble:
      candidates: [members]
    search: {members: best}
