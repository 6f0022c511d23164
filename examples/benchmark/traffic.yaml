# A step rule of our own against the classic methods, on Braess's network.
problems: [braess]
solvers:
  - msa
  - fw
  - bfw
  - {name: weighted-averages, solver: solvers.py:weighted_averages, deterministic: true}
sp_calls: 100
lasting: true
