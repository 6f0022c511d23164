# yaml-language-server: $schema=simprove.schema.json
# Run this with: simprove optimize study.yaml

# One process for each run, started in this folder without a shell. "{age}" stands for the value of
# `age`, and "{seed}" for the seed from which the program must draw its random numbers.
model:
  command: [sh, repairs.sh, "{age}", "{seed}"]
# A program that is slow to start can stay alive instead. It reads a line such as
# {"parameters": {"age": 50.0}, "seed": 7} for each run, and answers with a line of numbers:
#   worker: [julia, repairs.jl]
timeout: 60                      # seconds; a longer run is ended and counted as failed

# What may be changed. Ends written as 5 give whole numbers, and as 5.0 real ones.
decisions:
  age: {low: 10.0, high: 150.0}

# What a run costs, from the numbers that the program prints. They add up to `cost.total`.
costs:
  - {variable: planned, metric: replacements, rate: 100}
  - {variable: unplanned, metric: breakdowns, rate: 600}
minimize: cost.total

start: {age: 90}                 # today's design, which the answer is compared with
runs: 400                        # all runs, the check of the winner included
