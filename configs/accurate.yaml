# The default's members and DINOv2-base, all on every photo: about three times the default's training time.
parameters:
  config:
    name: lookalike
    catalog:
      source: sample:fashion-mnist
    members:
      - {backbone: dinov2-base, int8: true}
      - {backbone: dinov2-small, int8: true}
      - {backbone: mobilenet-v3, layout: true}
    ensemble:
      candidates: [members, blend]
    search:
      members: [dinov2-small, mobilenet-v3]
