"""The one shape of a session, its two readers, and its tables."""
