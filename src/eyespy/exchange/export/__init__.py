"""The formats of ``eyespy export``."""
