# A choice of policy, on which the best values of the other decisions depend.
model: builtin:disruption_recovery
decisions:
  policy: {choices: [delay, cancel, spares]}
  spares: {low: 0, high: 10}
  cancel_threshold: {low: 10, high: 300}
costs:
  - {variable: disruption, metric: cost, rate: 1}
  - {variable: standby, metric: spares, rate: 4000}
minimize: cost.total
start: {policy: delay, spares: 0, cancel_threshold: 60}
