"""What `import lookalike` gives."""
