"""Planning the verbal, manual and viewing tasks, whose trials are the rows of stimuli.csv."""

from collections.abc import Sequence

import numpy as np

from eyespy.common.errors import InputError
from eyespy.study.catalogue import SMALL, Catalogue, digest_of, image_name
from eyespy.study.folder import Study
from eyespy.study.presets import TRAITS, preset_timeline
from eyespy.study.records import IMAGES, Planned
from eyespy.study.session import SessionRecord
from eyespy.study.stimulus_table import Stimulus
from eyespy.tasks.admission import Ask, Waivers
from eyespy.tasks.assignment import Assignment, assign, named_assignment
from eyespy.tasks.manual import answers_by_key
from eyespy.tasks.session_folder import geometry_digest
from eyespy.tasks.tutorials import recorded_voice


class Preset:
    def __init__(self, study: Study, name: str) -> None:
        self.study, self.name, self._traits = study, name, TRAITS[name]
        self.has_gaze = self._traits.has_gaze
        self.family: tuple[str, ...] = tuple(TRAITS)
        """The tasks that share one design, and one assignment for each person."""
        self._catalogue = Catalogue.open(study)
        self._catalogue.require_current()

    @property
    def design(self) -> dict[str, str]:
        """Digests of what must agree before sessions are pooled."""
        settings = self.study.settings
        verbal, manual, viewing = settings.verbal, settings.manual, settings.viewing
        # As floats, so that 6000 and 6000.0 are one design.
        times_ms = [float(ms) for window in verbal.windows_ms for ms in window]
        times_ms += map(float, (verbal.duration_ms, verbal.baseline_ms, verbal.beep_ms))
        times_ms += map(float, (manual.cross_ms, manual.timeout_ms))
        times_ms += map(float, (viewing.duration_ms, viewing.noise_ms))
        window = verbal.gaze_window_deg and (
            verbal.gaze_window_deg,
            float(verbal.gaze_window_edge_deg),
        )
        return {
            "stimuli": digest_of(self._catalogue.digest, settings.stimuli.background_grey, window),
            "timing": digest_of(times_ms),
            "geometry": geometry_digest(self.study.rig.screen),
        }

    def assign(self, taken: Sequence[Assignment], rng: np.random.Generator) -> Assignment:
        return assign(self.study.settings, taken, rng)

    def named(self, condition: str) -> Assignment:
        return named_assignment(self.study.settings, condition)

    def used(self, assignment: Assignment) -> Assignment:
        """Return what matters here of a person's assignment."""
        return assignment if self._traits.has_conditions else Assignment()

    def order(self, assignment: Assignment, rng: np.random.Generator) -> tuple[Planned, ...]:
        """Return the tutorials as listed, then the practice and test blocks, each shuffled."""
        study, order = self.study, []
        for block in ("tutorial", "practice", "test"):
            rows = list(enumerate(self._catalogue.select(self.name, block), 1))
            if block == "tutorial" and not self._traits.has_tutorials:
                continue
            if block != "tutorial":
                # Neighbours get different conditions, so each type and label is spread over them.
                rows.sort(key=lambda row: (row[1].type or "", row[1].label or "", row[1].name))
            folders = [SMALL] * len(rows)
            if self._traits.has_conditions:
                folders = assignment.conditions(study.settings, len(rows))
            planned = [self._planned(*row, f) for row, f in zip(rows, folders, strict=True)]
            if block != "tutorial":
                planned = [planned[at] for at in rng.permutation(len(rows))]
            order += planned
        if not any(planned.block == "test" for planned in order):
            raise InputError(
                f"{study.stimuli / 'stimuli.csv'}: it has no test stimulus for the {self.name} "
                "task. Add one, or take the task out of 'tasks' in study.toml."
            )
        # Find now what would otherwise stop the task with the participant in the chair.
        if self._traits.has_keys:
            answers_by_key(study.settings)
        recorded_voice(study, [each for each in order if each.is_sample], study.rig.audio.rate_hz)
        return tuple(order)

    def waived(
        self, real: Sequence[SessionRecord], code: str, waivers: Waivers, ask: Ask | None
    ) -> list[str]:
        """Apply the presets' own rules for a real session, and name those that were waived."""
        study, settings, catalogue, waived = self.study, self.study.settings, self._catalogue, []
        if self._traits.has_keys and "verbal" in settings.tasks and settings.manual.feedback:
            done = {
                (session.start.participant, session.start.task)
                for session in real
                if session.finished
            }
            if (code, "verbal") not in done:
                if not waivers.before_verbal:
                    raise InputError(
                        f"{code} has not finished the verbal task, and the manual task's sounds "
                        "give the answers away. Run the verbal task first, or add --before-verbal."
                    )
                waived.append("before_verbal")
        if not real and (enlarged := catalogue.enlarged):
            fact = (
                f"{len(enlarged)} of {len(catalogue.stimuli)} stimuli are enlarged from MNIST, and "
                "not made from their NIST originals. The first real session freezes them."
            )
            if not (waivers.accept_enlarged or (ask and ask(f"{fact} Use them?"))):
                raise InputError(
                    f"{study.stimuli}: {fact} Look at the contact sheet and add --accept-enlarged, "
                    "or build them with `eyespy stimuli build --nist`."
                )
            waived.append("accept_enlarged")
        return waived

    def _planned(self, index: int, row: Stimulus, folder: str) -> Planned:
        study, image = self.study, image_name(row.name, folder)
        box_px = self._catalogue.record.stimuli[row.name].boxes.get(folder)
        screen = study.rig.screen
        return Planned(
            block=row.block,
            list_index=index,
            stimulus=row.name,
            label=row.label,
            stimulus_type=row.type,
            condition=None if folder == SMALL else folder,
            image=f"{IMAGES}/{image}",
            box_px=box_px,
            source=self._catalogue.source(row.name),
            is_sample=row.block == "tutorial",
            sample_answers=row.sample_answers,
            variables=dict(row.variables),
            timeline=preset_timeline(self.name, study.settings, screen, image, box_px, row.label),
        )
