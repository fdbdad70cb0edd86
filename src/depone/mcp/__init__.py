"""The MCP server. It lists its tools from a file made ahead of time, and loads the operations on the first call."""
