# deep-ensemble with weights from Hugging Face alone: MobileNetV3 for V1, no Xception or VGG19.
parameters:
  config:
    name: deep-ensemble-hub
    catalog:
      source: sample:fashion-mnist
    members:
      - &member
        backbone: mobilenet-v3
        dense: {widths: [512, 256, 128], dropout: [0.2, 0.2, 0.2], batch_norm: true}
        training: {epochs: 30, patience: 3, batch: 128}
      - {<<: *member, backbone: densenet201}
      - {<<: *member, backbone: vgg16}
    ensemble:
      candidates: [deep]
    search: {members: best, metric: cosine, centre: false, within_class: true}
