"""What is being judged: the base, the tree, and the difference between them."""
