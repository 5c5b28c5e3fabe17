"""The Brain Imaging Data Structure."""
