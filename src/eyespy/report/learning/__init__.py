"""Figures and sentences about classifiers."""
