"""The study of `study.yaml` from Python: `python examples/clinic/staff_the_clinic.py`."""

from clinic import clinic

import simprove as sp

result = sp.optimize(
    clinic,
    "cost",
    {"doctors": (2, 9), "threshold": (10.0, 90.0), "policy": ["acuity", "ageing"]},
    constraints=["wait_p95 <= 30"],
    start={"doctors": 6, "threshold": 45.0, "policy": "acuity"},
    runs=600,
    seed=1,
    workers=2,
)
print(result)
