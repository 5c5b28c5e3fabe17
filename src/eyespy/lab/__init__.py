"""The experimenter's jobs: running, simulating and keeping track of sessions."""
