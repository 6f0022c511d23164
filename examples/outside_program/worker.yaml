# simprove optimize examples/outside_program/worker.yaml
model:
  worker: [python3, bakery_worker.py]
decisions:
  loaves: {low: 100, high: 300, step: 10}
maximize: profit
runs: 300
timeout: 10
