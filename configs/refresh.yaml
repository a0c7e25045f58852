# A refresh takes its settings from the champion. docs/operations.md has those that may be set here.
parameters:
  config:
    name: lookalike
