"""Handwritten digits: matching them to their scans, enlarging and smoothing."""
