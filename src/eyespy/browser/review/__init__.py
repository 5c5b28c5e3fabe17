"""The page on which a listener checks spoken answers."""
