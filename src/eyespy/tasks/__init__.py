"""The engine that runs every trial from a timeline, and the session around it."""
