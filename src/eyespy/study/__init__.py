"""Settings, geometry, the session journal and the study folder."""
