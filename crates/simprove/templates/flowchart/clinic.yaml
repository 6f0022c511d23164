# yaml-language-server: $schema=simprove.schema.json
# A walk-in clinic: a nurse sees everyone, and a doctor sees most. Times are in minutes.
# `simprove check clinic.yaml` draws it and lists its metrics.
flow:
  name: clinic
  time_unit: min
  duration: 600                  # one run is one day of ten hours,
  starts_empty: true             # and nobody is waiting when it opens: no warm-up

  # What a study may change. `$nurses` below stands for the value of `nurses`.
  parameters:
    nurses: {default: 2, low: 1}
    doctors: {default: 3, low: 1}

  resources:
    nurse: $nurses
    doctor: $doctors

  # `simprove fit DATA.csv` finds such distributions for your own data.
  sources:
    - name: patient
      interarrival: {distribution: exponential, mean: 5}
      next: triage

  stations:
    triage:
      resource: nurse
      service: {distribution: triangular, low: 3, mode: 6, high: 12}
      next: {consultation: 0.8, exit: rest}
    consultation:
      resource: doctor
      service: {distribution: lognormal, mean: 16, std: 8}
      next: exit

  # What to show unless other metrics are asked for.
  outputs:
    - resource.nurse.utilization
    - resource.doctor.utilization
    - resource.doctor.wait.mean
    - entity.patient.time_in_system.mean
