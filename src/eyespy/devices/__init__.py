"""Display, keys, audio, and the Tracker protocol with the EyeLink driver behind it."""
