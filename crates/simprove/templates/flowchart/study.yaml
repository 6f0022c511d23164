# yaml-language-server: $schema=simprove.schema.json
# Run this with: simprove optimize study.yaml
model: clinic.yaml

# What may be changed. Also: {low: 0.1, high: 10, log: true}, or {choices: [a, b]}.
decisions:
  nurses: {low: 1, high: 6}
  doctors: {low: 1, high: 9}

# What a run costs, in the model's unit of time. They add up to `cost.total`.
costs:
  - {resource: nurse, per_capacity_time: 0.7}
  - {resource: doctor, per_capacity_time: 2}
  - {waiting: nurse, per_time: 0.3}
  - {waiting: doctor, per_time: 0.3}
minimize: cost.total

constraints:
  - nurses + doctors <= 10                     # on decisions: a design that breaks it is never run
  - resource.doctor.wait.p95 <= 25             # on the mean over runs
  # - P(resource.doctor.wait.max > 60) <= 0.1  # on the share of runs

start: {nurses: 2, doctors: 3}                 # today's design, which the answer is compared with
runs: 1000                                     # all runs, the check of the winner included
