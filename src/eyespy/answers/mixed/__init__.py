"""Regression with crossed random intercepts and slopes."""
