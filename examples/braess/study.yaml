# Braess's paradox: with a free bridge every trip takes 91 minutes, and without it only 75.
# Which toll, in minutes, wins that time back?
model:
  traffic:
    net: braess_net.tntp
    trips: braess_trips.tntp
    tolls:
      bridge: [[3, 4]]
    demand_cv: 0.05            # the number of commuters varies from day to day
decisions:
  bridge: {low: 0.0, high: 40.0}
minimize: mean_travel_time
start: {bridge: 0}
runs: 600
