# Which machines pay for themselves, and how full should the oven be before it starts?
model: workshop.yaml

decisions:
  mills: {low: 2, high: 6}
  oven_load: {low: 3, high: 12}
  gauges: {low: 1, high: 3}
  xrays: {low: 1, high: 4}

# Over the nine measured shifts. Times are in minutes.
costs:
  - {revenue: sales, metric: sink.shipped, rate: 60}
  - {fixed: rent, amount: 5000}
  - {resource: mill, per_capacity_time: 0.9}
  - {resource: oven, per_busy_time: 1.5}
  - {resource: gauge, per_capacity_time: 0.3}
  - {resource: xray, per_capacity_time: 0.7}
  - {penalty: late, metric: entity.part.time_in_system.p95, above: 180, per_unit: 40}
maximize: cost.profit

start: {mills: 3, oven_load: 6, gauges: 1, xrays: 2}    # the shop as it is
runs: 1500
