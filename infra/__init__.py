"""A team's stack: images, servers, manifests, and the command that registers it."""
