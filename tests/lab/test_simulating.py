"""Simulating many people takes the memory of one."""

import gc

from eyespy.lab.simulating import simulate_participants
from eyespy.simulation.participant import Participant


def test_a_finished_persons_devices_are_let_go(lab):
    def n_held_after(participants):
        gc.collect()
        simulate_participants(lab.root, participants, jobs=1)
        return sum(type(each) is Participant for each in gc.get_objects())

    gc.disable()
    try:
        assert n_held_after(3) <= n_held_after(1)
    finally:
        gc.enable()
