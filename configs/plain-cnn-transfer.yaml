# Paper C of docs/methods.md: frozen networks under four dense layers.
# The last member starts from a release of plain-cnn, so train that first.
parameters:
  config:
    name: plain-cnn-transfer
    catalog:
      source: sample:fashion-mnist
      test_share: 0.1
    members:
      - &frozen
        backbone: vgg16
        size: 120
        dense: {widths: [512, 256, 128], dropout: [0.4, 0.4]}
        augmentation: {rotation: 4, shift: 0.2, zoom: 0.2, flip: true}
        training: {epochs: 50, patience: null, batch: 32}
      - {<<: *frozen, backbone: inception-v3}
      - <<: *frozen
        name: from-plain-cnn
        backbone: cnn
        size: 28
        start_from: {model: plain-cnn, member: cnn}
        unfreeze: 0
    ensemble:
      candidates: [members]
    search: {members: best}
