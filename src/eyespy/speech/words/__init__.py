"""Every word of continuous speech: recognised, then timed, then compared with a text."""
