"""Tables and photos where they lie: on disk, in S3 or behind a link."""
