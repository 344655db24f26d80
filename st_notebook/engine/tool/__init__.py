"""The `sequentialthinking` tool's contract: its arguments, its rules and its replies."""
