"""Stop hooks for coding agents, and their installation."""
