"""The bundle as one HTML page: no script, and nothing to fetch."""
