"""The loudspeaker and the microphone."""
