# The cheapest roster with a limit on a mean.
model: ../flowcharts/call_centre.yaml
decisions: {night: {low: 2, high: 10}, day: {low: 5, high: 25}, evening: {low: 2, high: 16}}
costs: [{resource: agent, per_capacity_time: 0.5}]
minimize: cost.total
constraints: [resource.agent.wait.p95 <= 3]
start: {night: 8, day: 20, evening: 14}
