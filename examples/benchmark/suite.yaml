# Two solvers of our own against built-in ones, on three problems of the testbed.
problems: [CNTNEWS-1, MM1-1, SSCONT-1]
solvers:
  - random
  - cem
  - nelder-mead
  - {name: compass, solver: solvers.py:compass, options: {replications: 10}}
  - {name: hill-climber, solver: solvers.py:HillClimber}
budget_factor: 0.5
macroreps: 8
