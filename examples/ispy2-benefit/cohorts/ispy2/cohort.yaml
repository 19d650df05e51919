description: I-SPY2 (Wolf et al. 2022), HER2-negative patients given paclitaxel alone, or with veliparib and carboplatin.
design: randomised
data: {kind: matrix, file: ../../data/markers.csv.gz}
clinical:
  file: ../../data/clinical.csv.gz
  sample: sample
  only: {HER2: [0], arm: [Ctr, VC]}      # patients were randomised within their subtype
  label: {column: pCR, positive: [1], negative: [0], name: complete response}
  treatment: {column: arm, control: [Ctr], arms: {veliparib with carboplatin: [VC]}}
  covariates:
    hormone receptors: {column: HR, levels: {negative: [0], positive: [1]}}
train:
  treatment_benefit:
    control_prefix: VCpred               # leaves out a marker that was fitted on these outcomes
