"""The memory: it learns what cured a failure, and says so when that failure is back."""
