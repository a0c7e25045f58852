"""What has changed since the champion, and what a run should do about it."""
