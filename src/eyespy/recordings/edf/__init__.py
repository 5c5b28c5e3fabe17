"""EDF, the tracker's own binary format."""
