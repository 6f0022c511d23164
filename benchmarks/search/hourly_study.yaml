# Twenty-four decisions.
model: hourly_desk.yaml
decisions:
  {h0: &staff {low: 1, high: 20},
   h1: *staff, h2: *staff, h3: *staff, h4: *staff, h5: *staff, h6: *staff, h7: *staff, h8: *staff,
   h9: *staff, h10: *staff, h11: *staff, h12: *staff, h13: *staff, h14: *staff, h15: *staff, h16: *staff,
   h17: *staff, h18: *staff, h19: *staff, h20: *staff, h21: *staff, h22: *staff, h23: *staff}
costs:
  - {resource: agent, per_capacity_time: 0.5}
  - {waiting: agent, per_time: 0.4}
  - {variable: lost_calls, metric: sink.abandoned, rate: 12}
minimize: cost.total
