# The default's members, and DINOv2 with its top two blocks fine-tuned.
parameters:
  config:
    name: lookalike
    catalog:
      source: sample:fashion-mnist
    members:
      - backbone: dinov2-small
      - backbone: mobilenet-v3
      - name: dinov2-tuned
        backbone: dinov2-small
        unfreeze: 2
        training: {epochs: 4, patience: 2, batch: 32, schedule: cosine, label_smoothing: 0.1}
