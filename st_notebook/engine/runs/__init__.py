"""A model's run, as far as it follows from the tree: what to ask next, and what an answer adds."""
