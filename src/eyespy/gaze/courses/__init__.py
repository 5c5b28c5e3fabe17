"""Time courses of looks and of the pupil, and the test between two of them."""
