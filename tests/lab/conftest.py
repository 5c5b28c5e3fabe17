from tests.tasks.conftest import built_study, lab

__all__ = ["built_study", "lab"]
