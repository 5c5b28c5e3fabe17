"""Praat TextGrids of the speech: their tiers, and reading people's edits back."""
