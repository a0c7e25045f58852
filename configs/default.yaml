# DINOv2 knows shapes and MobileNetV3 colours and textures. docs/configuration.md has every key.
parameters:
  config:
    name: lookalike
    catalog:
      source: sample:fashion-mnist
    members:
      - backbone: dinov2-small
      - backbone: mobilenet-v3
