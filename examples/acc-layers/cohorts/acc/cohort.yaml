description: Adrenocortical carcinomas of TCGA (Zheng et al. 2016), with four layers.
data: {kind: matrix, file: ../../data/expression.csv.gz, scale: abundance}
layers:
  copy_number: {kind: matrix, file: ../../data/copy_number.csv.gz, measures: copy_number}
  mirna: {kind: counts, file: ../../data/mirna.csv.gz}
  protein: {kind: matrix, file: ../../data/protein.csv.gz}
clinical:
  file: ../../data/clinical.csv.gz
  sample: patientID
  match: tcga
  time: {column: os_days, unit: days}
  event: {column: os_event, event: [1], censored: [0]}
  covariates:
    age: {column: years_to_birth}
train:
  prognosis: {}
