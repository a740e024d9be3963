"""Helpers for the tests. Never shipped."""
