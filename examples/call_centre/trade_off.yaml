# What does a shorter wait cost? The rosters that no other beats on both wages and waiting.
model: call_centre.yaml
fixed: {specialists: 3}

decisions:
  night: {low: 2, high: 10}
  day: {low: 8, high: 25}
  evening: {low: 4, high: 16}

costs:
  - {resource: agent, per_capacity_time: 0.5}
objectives:
  cost.total: min
  resource.agent.wait.mean: min

constraints:
  - sink.abandoned <= 150                       # on average over days

start: {night: 4, day: 12, evening: 8}          # today's roster, to see where it stands
runs: 2000
