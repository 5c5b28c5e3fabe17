"""When somebody spoke."""
