# A call centre with three shifts. Members are answered first, other callers hang up if they
# wait too long, and some calls go on to a specialist. Times are in minutes.
flow:
  name: call_centre
  description: Members and the public share agents on three shifts; callers hang up.
  time_unit: min
  duration: 2880                 # two days,
  warmup: 1440                   # of which only the second is measured

  # What a study may change. `$day` below stands for the value of `day`.
  parameters:
    night: {default: 4, low: 1, description: agents from midnight to 08:00}
    day: {default: 12, low: 1, description: agents from 08:00 to 17:00}
    evening: {default: 8, low: 1, description: agents from 17:00 to midnight}
    specialists: {default: 3, low: 1, description: specialists around the clock}

  resources:
    agent:
      discipline: priority       # the lowest number first
      schedule: [[0, $night], [480, $day], [1020, $evening]]    # [from this minute, agents]
      period: 1440               # the same every day
    specialist: $specialists

  # Calls come at random, at a rate that follows the time of day: [from this minute, calls a minute].
  # `simprove fit` makes such a table from a log of calls.
  sources:
    - name: member
      rate_table: [[0, 0.1], [480, 0.5], [1020, 0.3]]
      period: 1440
      next: member_call
    - name: public
      rate_table: [[0, 0.4], [480, 1.2], [720, 1.6], [1020, 0.9]]
      period: 1440
      next: public_call

  stations:
    member_call:
      resource: agent
      priority: 0
      service: {distribution: lognormal, mean: 6.2, std: 3.3}
      next: {escalation: 0.2, exit: rest}
    public_call:
      resource: agent
      priority: 1
      service: {distribution: gamma, shape: 2, scale: 2.8}
      patience: {distribution: exponential, mean: 8}    # then they count in `sink.abandoned`
      next: {escalation: 0.08, exit: rest}
    escalation:
      resource: specialist
      service: {distribution: triangular, low: 5, mode: 10, high: 24}
      next: exit

  # What `simprove run` shows unless it is asked for other metrics.
  outputs:
    - resource.agent.utilization
    - resource.agent.wait.mean
    - resource.agent.wait.p95
    - resource.specialist.utilization
    - resource.specialist.wait.mean
    - sink.exit
    - sink.abandoned
