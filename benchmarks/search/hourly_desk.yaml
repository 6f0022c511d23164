# A help desk whose staff can change every hour. Times are in minutes.
flow:
  name: hourly_desk
  duration: 1440
  parameters:
    {h0: 8, h1: 8, h2: 8, h3: 8, h4: 8, h5: 8, h6: 8, h7: 8, h8: 8, h9: 8, h10: 8, h11: 8,
     h12: 8, h13: 8, h14: 8, h15: 8, h16: 8, h17: 8, h18: 8, h19: 8, h20: 8, h21: 8, h22: 8, h23: 8}
  resources:
    agent:
      period: 1440
      schedule:
        [[0, $h0], [60, $h1], [120, $h2], [180, $h3], [240, $h4], [300, $h5],
         [360, $h6], [420, $h7], [480, $h8], [540, $h9], [600, $h10], [660, $h11],
         [720, $h12], [780, $h13], [840, $h14], [900, $h15], [960, $h16], [1020, $h17],
         [1080, $h18], [1140, $h19], [1200, $h20], [1260, $h21], [1320, $h22], [1380, $h23]]
  sources:
    - name: call
      period: 1440
      rate_table:
        [[0, 0.3], [60, 0.2], [120, 0.2], [180, 0.2], [240, 0.3], [300, 0.4],
         [360, 0.7], [420, 1.2], [480, 1.8], [540, 2.1], [600, 2.2], [660, 2],
         [720, 1.7], [780, 1.8], [840, 2], [900, 1.9], [960, 1.6], [1020, 1.3],
         [1080, 1.1], [1140, 1], [1200, 0.9], [1260, 0.7], [1320, 0.5], [1380, 0.4]]
      next: desk
  stations:
    desk:
      resource: agent
      service: {distribution: lognormal, mean: 5, std: 3}
      patience: {distribution: exponential, mean: 6}
      next: exit
