"""Assessments and packets in the shapes of agentic-sdlc-mcp's tools. They rename and regroup, and decide nothing."""
