# `auto` on the testbed with half of each budget. The first checkpoint is at a quarter.
problems: [testbed]
solvers: [auto]
budget_factor: 0.5
macroreps: 30
checkpoints: 2
post_replications: 3000
