# simprove optimize examples/outside_program/command.yaml
model:
  command: [awk, -v, "loaves={loaves}", -v, "seed={seed}", -f, bakery.awk]
decisions:
  loaves: {low: 100, high: 300, step: 10}
maximize: profit
runs: 300
timeout: 10
