"""Commands for the experimenter: running, simulating and keeping track of sessions."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING

from cyclopts import App

from eyespy.cli.options import Count
from eyespy.common.errors import EyespyError

if TYPE_CHECKING:
    from eyespy.tasks.summary import Summary


def register(app: App) -> None:
    """Add this module's commands."""
    for command in (doctor, run, simulate, status, rate, recover, withdraw):
        app.command(command)


def _ask(question: str) -> bool:
    """Ask at the terminal. With no terminal, the answer is no."""
    if not sys.stdin.isatty():
        return False
    from rich.prompt import Confirm
    from rich.text import Text

    try:
        return Confirm.ask(Text(question), default=False)
    except (EOFError, KeyboardInterrupt):
        return False


def _fail_on(faults: "tuple[str, ...] | list[str]") -> None:
    if faults:
        raise EyespyError("\n".join(faults))


def _report(study: Path, summary: "Summary") -> None:
    from eyespy.lab.live import named_session
    from eyespy.study.keys import SessionKey

    print(summary)
    if summary.finished:
        key = SessionKey(summary.participant, summary.task, summary.session)
        named = f'"{study}" {summary.task} {named_session(key)}'
        print(f"Give your own with: eyespy rate {named} --rating {summary.suggested_rating}")
    _fail_on(summary.faults)


def doctor(study: Path, /, *, dummy: bool = False, bundle: Path | None = None) -> None:
    """Check the rig before a participant comes.

    Parameters
    ----------
    study
        The study folder.
    dummy
        Check the simulated Host PC in place of the tracker.
    bundle
        Save a zip file to send with a report of a fault. It holds no participant's data.
    """
    from eyespy.lab.doctor import check_study_rig

    failed = []
    for check in check_study_rig(study, dummy=dummy, interactive=sys.stdin.isatty(), bundle=bundle):
        print(check, flush=True)
        failed += [] if check.passed else [check.name]
    _fail_on([f"Mend these before a session: {', '.join(failed)}."] if failed else [])


def run(
    study: Path,
    /,
    task: str,
    *,
    participant: str,
    session: str = "1",
    condition: str | None = None,
    dummy: bool = False,
    autopilot: bool = False,
    pilot: bool = False,
    resume: bool = False,
    accept_enlarged: bool = False,
    before_verbal: bool = False,
    new_design: bool = False,
) -> None:
    """Run one participant through one task.

    Parameters
    ----------
    study
        The study folder.
    task
        One of the tasks in study.toml.
    participant
        A code such as P01, never a name.
    session
        Which of this person's visits, as in 2 for the same task on another day.
    condition
        The viewing condition. Without it, the one that best balances the study.
    dummy
        Use a simulated tracker: the mouse is the gaze and Space is the button.
    autopilot
        Let the simulated participant take the session, with the simulated tracker.
    pilot
        Mark the session as a pilot, which is not analysed beside real ones.
    resume
        Go on with an interrupted session.
    accept_enlarged
        Confirm, for the first real session, stimuli that were enlarged from MNIST.
    before_verbal
        Allow the manual task before this person's verbal task.
    new_design
        Allow stimuli, timing, geometry or a script that differ from the earlier real sessions'.
    """
    from eyespy.lab.live import run_session
    from eyespy.tasks.admission import Waivers

    summary = run_session(
        study,
        task,
        participant,
        session=session,
        condition=condition,
        dummy=dummy,
        autopilot=autopilot,
        pilot=pilot,
        resume=resume,
        waivers=Waivers(before_verbal, new_design, accept_enlarged),
        ask=_ask,
    )
    _report(study, summary)


def simulate(
    study: Path,
    /,
    *,
    participants: Count,
    session: str = "1",
    seed: int = 0,
    voices: Path | None = None,
    jobs: Count | None = None,
) -> None:
    """Add simulated participants, who do every task of the study with no window.

    Parameters
    ----------
    study
        The study folder.
    participants
        How many to add.
    session
        A later visit, as in 2: so many of the simulated participants come back for it.
    seed
        The same seed gives the same participants.
    voices
        A folder of spoken words, as WAV or FLAC, to use in place of the synthetic voices.
    jobs
        How many processes to use; by default, one for each core.
    """
    from eyespy.lab.simulating import simulate_participants

    sessions = simulate_participants(study, participants, seed, voices, jobs or -1, session=session)
    codes = " to ".join(dict.fromkeys(sessions["participant"].iloc[[0, -1]]))
    print(f"Simulated {codes}: {sessions['trials'].sum():,} trials in {study / 'data'}")
    if skipped := sessions.attrs["skipped_voices"]:
        print(f"Clips left out, as their word has no clear start or end: {len(skipped)}")


def status(study: Path, /) -> None:
    """Show who has done what, and what each session still needs.

    Parameters
    ----------
    study
        The study folder.
    """
    from eyespy.lab.roster import study_status

    found = study_status(study)
    print(found)
    _fail_on(found.faults)


def rate(
    study: Path, task: str, /, *, participant: str, rating: str, note: str = "", session: str = "1"
) -> None:
    """Rate a session's data. Only good and unrated sessions are analysed.

    Parameters
    ----------
    study
        The study folder.
    task
        The task, as `eyespy status` names it.
    participant
        The participant's code.
    rating
        good, fair or poor.
    note
        Why. It is also added to the session's notes.txt.
    session
        Which of the participant's sessions of this task.
    """
    from eyespy.lab.roster import rate_session

    saved = rate_session(study, task, participant, rating, note, session=session)
    effect = "" if saved.grade == "good" else ", and left out of the analysis"
    which = "" if saved.session == "1" else f" {saved.session}"
    print(f"The {saved.task} session{which} of {participant} is rated {saved.grade}{effect}.")


def recover(study: Path, task: str, /, *, participant: str, session: str = "1") -> None:
    """Copy a session's EDF from the Host PC again, and renew its backup.

    Parameters
    ----------
    study
        The study folder.
    task
        One of the tasks in study.toml.
    participant
        The participant's code.
    session
        Which of the participant's sessions of this task.
    """
    from eyespy.lab.live import recover_session

    _report(study, recover_session(study, task, participant, session=session))


def withdraw(study: Path, /, *, participant: str, yes: bool = False) -> None:
    """Erase a participant who asks for it: sessions, reviews, backups and all results.

    Parameters
    ----------
    study
        The study folder.
    participant
        The participant's code.
    yes
        Do not ask first.
    """
    from eyespy.lab.withdrawal.command import withdraw_participant

    done = withdraw_participant(study, participant, ask=(lambda _: True) if yes else _ask)
    print(done)
    _fail_on(done.faults)
