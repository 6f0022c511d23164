# Is either proposal really better than today's roster? Run with `simprove compare`.
model: call_centre.yaml

scenarios:                       # the first is the baseline
  today: {night: 7, day: 13, evening: 12}
  lean_night: {night: 4, day: 14, evening: 11}
  lean_evening: {night: 6, day: 14, evening: 9}

costs:
  - {resource: agent, per_capacity_time: 0.5}
  - {waiting: agent, per_time: 0.2}
  - {variable: lost_calls, metric: sink.abandoned, rate: 12}
minimize: cost.total
metrics: [resource.agent.wait.p95, sink.abandoned]

replications: 100
indifference: 20                 # also pick the best, or one within 20 a day of it
