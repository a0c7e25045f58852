# What paper B of docs/methods.md compares its ViT with. The sizes and heads are our choice,
# and so is the rate: the paper states 0.1, a hundred times what Adam usually gets.
parameters:
  config:
    name: small-vit-baselines
    catalog:
      source: sample:fashion-mnist
    members:
      - &pretrained
        backbone: vgg16
        size: 72
        head: dense
        cross_validate: false
        training: &training {epochs: 50, patience: null, batch: 256, learning_rate: 0.001}
      - {<<: *pretrained, backbone: densenet121}
      - {<<: *pretrained, backbone: mobilenet-v3}
      - {<<: *pretrained, backbone: resnet50}
      - &deep-cnn
        name: deep-cnn-1
        backbone: cnn
        size: 28
        cnn: {filters: [32], dropout: [0.25], batch_norm: true}
        dense: {widths: [128], dropout: [0.5]}
        training: *training
      - <<: *deep-cnn
        name: deep-cnn-2
        cnn: {filters: [32, 64], dropout: [0.25, 0.25], batch_norm: true}
      - <<: *deep-cnn
        name: deep-cnn-3
        cnn: {filters: [32, 64, 128], dropout: [0.25, 0.25, 0.25], batch_norm: true}
    ensemble:
      candidates: [members]
    search: {members: best}
