# How many agents should each shift have? The cheapest roster that keeps the waits short.
model: call_centre.yaml
fixed: {specialists: 3}

decisions:
  night: {low: 2, high: 10}
  day: {low: 5, high: 25}
  evening: {low: 2, high: 16}

# Per day. Times are in minutes, so 0.5 a minute is 30 an hour.
costs:
  - {resource: agent, per_capacity_time: 0.5}
  - {resource: specialist, per_capacity_time: 0.7}
  - {waiting: agent, per_time: 0.2}                             # a minute on hold, in goodwill
  - {variable: lost_calls, metric: sink.abandoned, rate: 12}
minimize: cost.total

constraints:
  - night + day + evening <= 32                 # a roster that breaks this is never run
  - resource.agent.wait.p95 <= 2                # on average over days
  - P(sink.abandoned > 60) <= 0.1               # on at most one day in ten

start: {night: 7, day: 13, evening: 12}         # today's roster
runs: 2000
