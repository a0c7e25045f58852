"""The small models that turn features into class scores."""
