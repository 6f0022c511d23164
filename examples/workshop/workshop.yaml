# A machine shop: parts are milled, hardened in batches, left to cool and inspected twice over.
# Some are milled again and a few are scrapped. Times are in minutes.
flow:
  name: workshop
  description: Milling, a batch oven, two inspections in parallel, rework and scrap.
  time_unit: min
  duration: 4800                 # ten shifts of eight hours,
  warmup: 480                    # of which the first only fills the shop

  # What a study may change. `$mills` below stands for the value of `mills`.
  parameters:
    mills: {default: 3, low: 1, description: milling machines}
    oven_load: {default: 6, low: 1, description: parts that the oven waits for}
    gauges: {default: 1, low: 1, description: gauging benches}
    xrays: {default: 2, low: 1, description: X-ray cabinets}
    rework_share: {default: 0.12, high: 0.9, description: share of parts that are milled again}

  resources:
    mill:
      capacity: $mills
      time_to_failure: {distribution: weibull, shape: 1.5, scale: 1500}    # of each mill
      repair: {distribution: pert, low: 15, mode: 30, high: 90}
    oven: 1
    gauge: $gauges
    xray: $xrays

  sources:
    - name: part
      interarrival: {distribution: uniform, low: 2, high: 8}
      next: milling

  stations:
    milling:
      resource: mill
      service: {distribution: normal, mean: 11, std: 2}
      next: hardening
    hardening:
      batch: {size: $oven_load, timeout: 30}    # a part-full oven starts after 30 minutes
      resource: oven
      service: 18
      next: cooling
    cooling:
      delay: {distribution: uniform, low: 10, high: 20}    # needs nobody, so there is no queue
      next: inspection
    inspection:
      parallel:                  # both start together, and the part leaves with the later one
        size: {resource: gauge, service: {distribution: exponential, mean: 3}}
        cracks: {resource: xray, service: {distribution: empirical, values: [4, 5, 5, 7, 12]}}
      next: {milling: $rework_share, scrap: 0.03, shipped: rest}

  sinks: [shipped, scrap]

  # What `simprove run` shows unless it is asked for other metrics.
  outputs:
    - sink.shipped
    - sink.scrap
    - entity.part.time_in_system.mean
    - entity.part.time_in_system.p95
    - resource.mill.utilization
    - resource.oven.utilization
    - resource.gauge.utilization
    - resource.xray.utilization
