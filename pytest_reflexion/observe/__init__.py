"""What runs inside a pytest process: it watches, and leaves all judging to the analyst."""
