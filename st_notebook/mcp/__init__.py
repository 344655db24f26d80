"""MCP in both directions. Only `server`, `http` and `client` import the SDK."""
