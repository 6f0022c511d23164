# The cheapest workshop with a limit on a share of runs.
model: ../../examples/workshop/workshop.yaml
decisions:
  {mills: {low: 2, high: 8}, oven_load: {low: 3, high: 12}, gauges: {low: 1, high: 4}, xrays: {low: 1, high: 5}}
costs:
  - {resource: mill, per_capacity_time: 0.9}
  - {resource: oven, per_busy_time: 1.5}
  - {resource: gauge, per_capacity_time: 0.3}
  - {resource: xray, per_capacity_time: 0.7}
minimize: cost.total
constraints: [P(entity.part.time_in_system.p95 > 170) <= 0.2]
start: {mills: 7, oven_load: 6, gauges: 3, xrays: 4}
