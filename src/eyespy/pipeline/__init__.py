"""The analysis: its cached steps and workers, the report's sections, maps and classifiers."""
