"""The explorer: a study's trials and maps to look at, and decisions about them."""
