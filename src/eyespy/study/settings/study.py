"""study.toml as a whole."""

from typing import Any, Self, get_args

from pydantic import Field, field_validator, model_validator

from eyespy.common.errors import spelling_hint
from eyespy.study.settings.adopt import ADOPTED_TASK, Adopt
from eyespy.study.settings.analysis import Analysis, Exclude
from eyespy.study.settings.base import FORMAT_VERSION, Name, Section, as_listed
from eyespy.study.settings.speech import Answers
from eyespy.study.settings.stimuli import THESIS_CONDITIONS, Condition, Stimuli
from eyespy.study.settings.tasks import Manual, Procedure, Task, TaskTable, Verbal, Viewing
from eyespy.study.settings.texts import Texts


class Settings(Section):
    format_version: int = FORMAT_VERSION
    """Written by eyespy. Leave it as it is."""
    title: str = "Naming handwritten digits"
    """The report's heading."""
    tasks: tuple[str, ...] = Field(("verbal", "manual"), min_length=1)
    """What each participant does, in order: verbal, manual, viewing, or a [task.NAME]."""
    adopt: Adopt | None = None
    """How to read the recordings that `eyespy adopt` copied."""
    task: dict[Name, TaskTable] = Field(default_factory=dict)
    """The study's own tasks."""
    stimuli: Stimuli = Stimuli()
    conditions: tuple[Condition, ...] = THESIS_CONDITIONS
    """The viewing conditions. Each has a folder of images in stimuli/."""
    answers: Answers = Answers()
    procedure: Procedure = Procedure()
    verbal: Verbal = Verbal()
    """The verbal task. Times count from the stimulus's onset."""
    manual: Manual = Manual()
    viewing: Viewing = Viewing()
    texts: Texts = Texts()
    """Everything that the participant reads."""
    analysis: Analysis = Analysis()
    exclude: Exclude = Exclude()
    """What the analysis leaves out. The report counts all of it."""

    @property
    def short_tasks(self) -> tuple[Task, ...]:
        """Those of ``tasks`` that [verbal], [manual] and [viewing] describe."""
        known: dict[str, Task] = {name: name for name in get_args(Task)}
        return tuple(known[name] for name in self.tasks if name in known)

    @property
    def listed_tasks(self) -> dict[str, TaskTable]:
        """Those of ``tasks`` that run from a trial list."""
        return {name: task for name in self.tasks if (task := self.task.get(name)) and task.trials}

    @property
    def runnable_tasks(self) -> list[str]:
        """Those of ``tasks`` that are not only analysed."""
        return [name for name in self.tasks if name in (*self.short_tasks, *self.listed_tasks)]

    @property
    def listed_conditions(self) -> tuple[Condition, ...]:
        """Those that apply to the tasks with a trial list: none, if they serve the short tasks."""
        return () if self.short_tasks else self.conditions

    @field_validator("tasks", mode="before")
    @classmethod
    def _short_tasks_in_any_case(cls, given: Any) -> Any:
        return as_listed(given, tuple[Task, ...])

    @model_validator(mode="after")
    def _tasks_are_described(self) -> Self:
        if taken := set(map(str.lower, self.task)) & set(get_args(Task)):
            raise ValueError(f"task.{min(taken)}: [{min(taken)}] describes that task; rename yours")
        for name, table in self.task.items():
            if name not in (*self.tasks, ADOPTED_TASK) and not table.trials:
                hint = spelling_hint(name, self.tasks)
                raise ValueError(f"task.{name}: no task has this name. {hint}".rstrip(". "))
        known = [*get_args(Task), *self.task, ADOPTED_TASK]
        for name in self.tasks:
            if self.tasks.count(name) > 1:
                raise ValueError(
                    f"tasks: '{name}' is listed twice. List it once; `eyespy run --session 2` "
                    "runs it again"
                )
            if name not in known:
                raise ValueError(
                    f"tasks: '{name}' is not verbal, manual or viewing, and there is no "
                    f"[task.{name}]. {spelling_hint(name, known)}".rstrip(". ")
                )
        return self

    @model_validator(mode="after")
    def _digit_defaults_only_for_short_tasks(self) -> Self:
        if self.short_tasks:
            if not self.conditions:
                raise ValueError("conditions: the list is empty; give at least one")
            if not self.answers.words:
                raise ValueError("answers.words: the list is empty; give at least one")
            return self
        # Pydantic lets a validator return no other object, and this one is not yet in use.
        if "title" not in self.model_fields_set:
            self.__dict__["title"] = ", ".join(self.tasks)
        if "conditions" not in self.model_fields_set:
            self.__dict__["conditions"] = ()
        if "words" not in self.answers.model_fields_set:
            self.__dict__["answers"] = self.answers.model_copy(update={"words": {}})
        return self

    @model_validator(mode="after")
    def _distinct_conditions(self) -> Self:
        names = [condition.name.lower() for condition in self.conditions]
        if len(set(names)) < len(names):
            raise ValueError("two conditions have the same name; rename one")
        if self.listed_tasks and (weights := {c.weight for c in self.listed_conditions}):
            if self.procedure.assignment == "within":
                raise ValueError(
                    "procedure.assignment: a task with a trial list gives a person one of the "
                    "[[conditions]]. For all of them, make them a column and use latin_square"
                )
            if len(weights) > 1:
                raise ValueError("conditions: a task with a trial list needs equal weights")
        return self
