"""Erasing a participant who asks for it."""
