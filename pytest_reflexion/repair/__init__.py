"""Act, evaluate, reflect, remember, try again. The gate judges, never the model."""
