data:
  kind: matrix
  file: ../../data/phillips_expression.csv.gz
clinical:
  file: ../../data/phillips_clinical.csv.gz
  sample: sample
  time: {column: os_months, unit: months}
  event: {column: os_event, event: [1], censored: [0]}
