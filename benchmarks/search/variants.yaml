# Problems that played no part in tuning `auto`: other boxes and starts, other noise, idle decisions.
problems:
  - name: shifted-inventory
    best: 517.2
    study:
      model: builtin:SSCONT-1
      decisions: {x1: {low: 0, high: 750}, x2: {low: 50, high: 4000}}
      start: {x1: 100, x2: 1500}
      minimize: objective
  - name: shifted-likelihood
    best: -4.62871
    study:
      model: builtin:PARAMESTI-1
      decisions: {x1: {low: 0.1, high: 2.5}, x2: {low: 4, high: 10}}
      start: {x1: 1, x2: 9}
      maximize: objective
  - name: shifted-queue
    best: 1.552
    study:
      model: builtin:MM1-1
      decisions: {x1: {low: 0.2, high: 30}}
      start: {x1: 5}
      minimize: objective
  - name: newsvendors-and-idle
    best: 2.8781
    study:
      model: variants.py:newsvendors
      decisions:
        {a: &stock {low: 0.0, high: 10.0}, b: *stock, c: *stock, idle1: *stock, idle2: *stock, idle3: *stock}
      maximize: value
  - name: heavy-tails-and-idle
    best: 0
    study:
      model: variants.py:tilted_bowl
      decisions:
        {a: &any {low: -3.0, high: 5.0}, b: *any, c: *any, d: *any, idle1: *any, idle2: *any, idle3: *any, idle4: *any}
      minimize: value
solvers: [auto, cem, nelder-mead]
runs: 1000
macroreps: 30
checkpoints: 2
post_replications: 600
