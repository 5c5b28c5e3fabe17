"""The work of ``eyespy attend``."""
