"""Tasks of the study's own: from a trial list to the timeline of every trial."""
