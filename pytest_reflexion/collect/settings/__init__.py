"""Settings are compared as resolved values, so moving them between files is no change."""
