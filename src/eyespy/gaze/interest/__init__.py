"""Interest areas as shapes: what lies in them, and the measures that follow."""
