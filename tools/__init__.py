"""Scripts that keep the project's generated files up to date."""
