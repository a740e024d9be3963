"""The jobs that `reflexion init` writes for CI services."""
