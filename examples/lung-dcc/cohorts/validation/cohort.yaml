description: Lung adenocarcinoma of the Director's Challenge (Shedden et al. 2008), from Dana-Farber and Memorial Sloan Kettering

data:
  kind: matrix
  file: ../../data/expression.csv.gz

clinical:
  file: ../../data/clinical.csv
  sample: sample
  batch: site
  time: {column: os_months, unit: months}
  event: {column: os_status, event: [1], censored: [0]}
  covariates:
    age: {column: age}
    sex: {column: sex, levels: {female: [Female], male: [Male]}}
    stage: {column: stage, levels: {I: [I], later: [II, III, IV]}}
  missing: [Unknown]
  only: {site: [DFCI, MSKCC]}

validates: training
