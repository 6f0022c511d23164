# simprove optimize examples/clinic/study.yaml      (needs `pip install simpy`)
model: clinic.py:clinic
decisions:
  doctors: {low: 2, high: 9}
  threshold: {low: 10.0, high: 90.0}
  policy: {choices: [acuity, ageing]}
minimize: cost
constraints:
  - wait_p95 <= 30
start: {doctors: 6, threshold: 45.0, policy: acuity}
runs: 600
seed: 1
