"""The work of ``eyespy heatmap``."""
