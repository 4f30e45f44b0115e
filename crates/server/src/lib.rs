//! Cardwright's MCP transports and tool registry.
