import shutil
import subprocess

import pytest


@pytest.fixture
def no_network():
    """The start of a command that runs where it can reach no other computer."""
    isolated = ["unshare", "-n"]
    if not shutil.which("unshare") or subprocess.run([*isolated, "true"]).returncode:
        pytest.skip("this reaches for the network, so it needs the right to run `unshare -n`")
    return isolated
