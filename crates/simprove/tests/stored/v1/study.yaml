model: builtin:mmc
decisions:
  servers: {low: 1, high: 5}
costs:
  - {resource: server, per_capacity_time: 0.5}
minimize: cost.total
constraints: [resource.server.wait.mean <= 0.5]
start: {servers: 4}
runs: 50
