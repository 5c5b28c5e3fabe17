"""Making a study of the recordings that another program left."""
