"""A walk-in clinic in SimPy. It knows nothing of simprove: `clinic(params, seed)` is all it takes.

Patients arrive for ten hours, most of them around noon, and the urgent ones are seen first. Under
the policy "ageing", a routine patient who has waited `threshold` minutes counts as urgent.
"""

from __future__ import annotations

import math
import random
from collections.abc import Generator
from typing import Any

import simpy

OPEN_MINUTES = 600
PEAK_ARRIVALS_PER_MINUTE = 0.24
URGENT_SHARE = 0.3
# Money per minute: a doctor on duty, and a patient who waits.
DOCTOR, URGENT_WAIT, ROUTINE_WAIT = 2.0, 2.0, 0.2

Process = Generator[simpy.Event, Any, None]


def clinic(params: dict[str, Any], seed: int) -> dict[str, float]:
    """One day's cost, and the waits in minutes."""
    draw = random.Random(seed)
    env = simpy.Environment()
    doctors = simpy.PriorityResource(env, capacity=params["doctors"])
    waits: dict[bool, list[float]] = {True: [], False: []}

    def patient(urgent: bool, consultation: float) -> Process:
        arrived = env.now
        turn = doctors.request(priority=0 if urgent else 1)
        if not urgent and params["policy"] == "ageing":
            yield turn | env.timeout(params["threshold"])
            if not turn.triggered:
                turn.cancel()
                turn = doctors.request(priority=0)
        yield turn
        waits[urgent].append(env.now - arrived)
        yield env.timeout(consultation)
        doctors.release(turn)

    def arrivals() -> Process:
        # Everything random is drawn here, so each design meets the same patients under one seed.
        while (gap := draw.expovariate(PEAK_ARRIVALS_PER_MINUTE)) < OPEN_MINUTES - env.now:
            yield env.timeout(gap)
            if draw.random() < 0.6 + 0.4 * math.sin(math.pi * env.now / OPEN_MINUTES):
                env.process(patient(draw.random() < URGENT_SHARE, draw.gammavariate(3, 5)))

    env.process(arrivals())
    env.run()

    everyone = sorted(waits[True] + waits[False])
    waiting = URGENT_WAIT * sum(waits[True]) + ROUTINE_WAIT * sum(waits[False])
    return {
        "cost": DOCTOR * OPEN_MINUTES * params["doctors"] + waiting,
        "wait_p95": everyone[int(0.95 * len(everyone))],
        "urgent_wait": sum(waits[True]) / max(len(waits[True]), 1),
        "patients": len(everyone),
    }
