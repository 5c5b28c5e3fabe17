"""ASC, the text form of an EDF."""
