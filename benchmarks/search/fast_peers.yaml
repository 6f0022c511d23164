# The peers that are quick enough for 200 designs.
problems:
  - testbed
  - {name: mean-limit, problem: mean_limit.yaml}
  - {name: share-limit, problem: share_limit.yaml}
  - {name: categories, problem: categories.yaml}
  - {name: hourly, problem: hourly_study.yaml}
solvers:
  - auto
  - {name: optuna-tpe, solver: peers.py:optuna_tpe}
  - {name: simulsi-cem, solver: peers.py:simulsi_cem}
runs: 1000
macroreps: 30
checkpoints: 10
post_replications: 200
feasibility_replications: 2000
