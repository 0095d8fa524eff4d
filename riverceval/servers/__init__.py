"""Doors onto the API for other programs: a webhook server and MCP."""
