# yaml-language-server: $schema=simprove.schema.json
# Run this with: simprove optimize study.yaml
model: shop.py:shop              # runs in the Python of the active environment
timeout: 60                      # seconds; a longer run is ended and counted as failed

# What may be changed. Ends written as 5 give whole numbers, and as 5.0 real ones.
# Also: {low: 0.1, high: 10, log: true}, or {choices: [a, b]}.
decisions:
  reorder_at: {low: 0, high: 120}
  order_size: {low: 10, high: 200}

# What a run costs, from the numbers that the function returns. They add up to `cost.total`.
costs:
  - {variable: ordering, metric: orders, rate: 40}
  - {variable: holding, metric: unit_days, rate: 0.1}
minimize: cost.total

constraints:
  - fill_rate >= 0.95                          # on the mean over runs
  # - P(fill_rate < 0.9) <= 0.1                # on the share of runs

start: {reorder_at: 60, order_size: 40}        # today's design, which the answer is compared with
runs: 2000                                     # all runs, the check of the winner included
