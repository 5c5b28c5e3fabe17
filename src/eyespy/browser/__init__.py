"""Pages that are served on this computer alone."""
