"""Run tests where they can do no harm: the base's on the new source, or on their own tree."""
