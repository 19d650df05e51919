description: Five glioma cohorts, pooled.
pools: [freije, phillips, nutt, joo, vital]
train:
  prognosis:
    compare: [ridge, coexpression]
