"""Which line of a text each fixation belongs to, in spite of vertical drift."""
