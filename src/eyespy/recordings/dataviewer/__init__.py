"""The messages and files by which an experiment tells Data Viewer what happened."""
