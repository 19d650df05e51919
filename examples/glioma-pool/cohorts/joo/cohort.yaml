data:
  kind: matrix
  file: ../../data/joo_expression.csv.gz
clinical:
  file: ../../data/joo_clinical.csv.gz
  sample: sample
  patient: Patient_ID      # some patients have two samples
  time: {column: os_months, unit: months}
  event: {column: os_event, event: [1], censored: [0]}
