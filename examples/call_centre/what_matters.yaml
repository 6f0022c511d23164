# Which shift's staffing moves the waits and the lost calls most?
model: call_centre.yaml

decisions:
  night: {low: 2, high: 10}
  day: {low: 8, high: 25}
  evening: {low: 4, high: 16}
  specialists: {low: 2, high: 6}

outputs: [resource.agent.wait.mean, sink.abandoned]
budget: 80                                      # designs
replications: 10                                # runs of each
