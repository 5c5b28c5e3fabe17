"""The work of ``eyespy classify`` and ``eyespy predict``."""
