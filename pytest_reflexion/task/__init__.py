"""Was it what was asked for, and is what is said of it true? None of this needs a model."""
