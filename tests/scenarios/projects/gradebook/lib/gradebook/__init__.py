"""Marks, grading policies and report cards for one course."""
