"""A lab of virtual devices, in which `run_session` and `recover_session` run unchanged."""

from contextlib import ExitStack, contextmanager
from unittest import mock

from eyespy.common.table_files import read_table, write_table
from eyespy.lab import live
from eyespy.simulation.clock import VirtualClock
from eyespy.simulation.faults import Faults
from eyespy.simulation.rigs import dummy_driver, virtual_rig
from eyespy.study.folder import Study
from eyespy.study.session import SessionRecord
from eyespy.study.stimulus_table import COLUMNS, TABLE
from eyespy.tasks.admission import Waivers
from tests.stimuli.studies import overlaid, small_study

QUICK = {
    "conditions": [{"name": "A", "ink_grey": 0}, {"name": "B", "ink_grey": 210}],
    "verbal": {
        "windows_ms": [[0, 1500], [1900, 2900]],
        "duration_ms": 3000,
        "baseline_ms": 200,
        "audio_tail_ms": 500,
    },
    "manual": {"cross_ms": 200},
    "viewing": {"duration_ms": 800, "noise_ms": 200},
}
# No address at all is refused for a real session. This one reaches only the simulated Host.
FILLED_RIG = {"tracker": {"address": "simulated", "rate_hz": 250}, "audio": {"rate_hz": 16000}}


def quick_study(folder, n_test=3, settings=None, rig=None, **options):
    settings, rig = overlaid(QUICK, settings or {}), overlaid(FILLED_RIG, rig or {})
    return small_study(folder, n_test, settings=settings, rig=rig, **options)


def three_task_study(folder, n_test=3, settings=None):
    """Return a study whose few digits serve all three tasks, with no practice."""
    settings = {"tasks": ["verbal", "manual", "viewing"], **(settings or {})}
    study = quick_study(folder, n_test, settings, n_practice=0)
    table = study.stimuli / TABLE
    write_table(table, read_table(table, COLUMNS).drop(columns="tasks"))
    return study


class Lab:
    """Runs sessions of any kind, real ones too, with the simulated participant in the chair."""

    def __init__(self, root):
        self.root = root
        self.faults = Faults()
        self.rig = None

    @property
    def study(self):
        return Study.open(self.root)

    def session(self, task="verbal", code="P01"):
        return SessionRecord.open(self.root / "data" / code / task)

    def run(self, task="verbal", code="P01", watch=None, **options):
        """``watch(scene, flip_ms)`` is called at each new screen."""
        options.setdefault("waivers", Waivers(accept_enlarged=True))
        with self._wired(watch), mock.patch.object(live.secrets, "randbits", return_value=7):
            return live.run_session(self.root, task, code, **options)

    def recover(self, task="verbal", code="P01", **options):
        with self._wired(None):
            return live.recover_session(self.root, task, code, **options)

    def shown(self):
        return [scene for _, scene in self.rig.display.shown]

    def texts(self):
        screens = [scene for scene in self.shown() if scene.cue.asks != "same_trial"]
        items = (item for scene in screens for item in scene.items)
        return [item.text for item in items if hasattr(item, "text")]

    def _disk(self, start):
        return self.root.parent / "host" / start.key.path

    @contextmanager
    def _wired(self, watch):
        @contextmanager
        def devices(study, start, autopilot):
            folder = study.session_folder(*start.key)
            self.rig = rig = virtual_rig(
                study, folder, self._disk(start), seed=start.seed, faults=self.faults
            )
            rig.display.watchers.extend([watch] if watch else [])
            yield rig.devices()
            rig.participant.write_truth()

        def driver(study, start, clock, display):
            return dummy_driver(study.rig, self._disk(start), clock, display, faults=self.faults)

        with ExitStack() as stack:
            for name, stand_in in (
                ("_devices", devices),
                ("_driver", driver),
                ("SystemClock", VirtualClock),
            ):
                stack.enter_context(mock.patch.object(live, name, stand_in))
            yield


def at_trial(number, action):
    """Return a watcher that acts once, when that trial's stimulus appears."""
    actions = [action]

    def watch(scene, flip_ms):
        if scene.cue.trial == number and actions:
            actions.pop()()

    return watch


def says(scene, words):
    return any(words in getattr(item, "text", "") for item in scene.items)


def interrupt():
    raise KeyboardInterrupt


def assert_whole(session):
    """Every test stimulus ran once, in the planned order, and every file is there."""
    planned = [(p.stimulus, p.condition) for p in session.start.tests]
    assert [(t.stimulus, t.condition) for t in session.trials if t.block != "practice"] == planned
    assert [t.trial for t in session.trials] == list(range(1, len(session.trials) + 1))
    assert session.finished
    parts = {part.part: part for part in session.parts}
    for trial in session.trials:
        for name in filter(None, (trial.image, trial.wav, parts[trial.part].edf)):
            assert (session.folder / name).is_file()
