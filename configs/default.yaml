# MobileNetV3 tags a photo, and asks DINOv2 when in doubt. Search uses both.
# docs/configuration.md has every key.
parameters:
  config:
    name: lookalike
    catalog:
      source: sample:fashion-mnist
    members:
      - {backbone: dinov2-small, int8: true}
      - {backbone: mobilenet-v3, layout: true}
    ensemble:
      candidates: [members, blend]
      ask_first: mobilenet-v3
