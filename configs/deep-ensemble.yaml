# Paper A of docs/methods.md: five frozen CNNs under dense heads, joined by a deep combiner.
parameters:
  config:
    name: deep-ensemble
    catalog:
      source: sample:fashion-mnist
    members:
      - &member
        backbone: mobilenet-v1
        dense: {widths: [512, 256, 128], dropout: [0.2, 0.2, 0.2], batch_norm: true}
        training: {epochs: 30, patience: 3, batch: 128}
      - {<<: *member, backbone: densenet201}
      - {<<: *member, backbone: xception}
      - {<<: *member, backbone: vgg16}
      - {<<: *member, backbone: vgg19}
    ensemble:
      candidates: [deep]
    search: {members: best, metric: cosine, centre: false, within_class: true}
