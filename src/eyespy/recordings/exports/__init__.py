"""Tables of fixations, as trackers' programs export them and as people write them."""
