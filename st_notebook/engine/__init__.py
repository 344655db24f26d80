"""The rules of the tree. Nothing here reads a file, a clock or the network."""
