"""The parts of a session that another program recorded, each from its own messages."""
