data:
  kind: matrix
  file: ../../data/vital_expression.csv.gz
clinical:
  file: ../../data/vital_clinical.csv.gz
  sample: sample
  time: {column: os_months, unit: months}
  event: {column: os_event, event: [1], censored: [0]}
