"""The EyeLink trackers, through pylink."""
