"""From photos to features: backbones, their compiled graphs, and the cache."""
