"""The attention classifier: where it glimpses, its network, and the policies compared."""
