# AURKA's effect in each of the six breast cohorts of Schroeder et al. (2011), and their combination without mainz.
# Usage: Rscript validation/pooled_gene.R FOLDER
suppressMessages({library(survival); library(metafor)})
folder <- commandArgs(trailingOnly = TRUE)[1]

effect <- function(cohort) {
  patients <- read.csv(file.path(folder, paste0(cohort, "_clinical.csv")))
  values <- read.csv(file.path(folder, paste0(cohort, "_expression.csv")), row.names = 1, check.names = FALSE)
  gene <- as.numeric(scale(unlist(values["AURKA", ]))[match(patients$samplename, names(values))])
  follow_up <- with(patients, if (cohort == "upp") Surv(t.rfs, e.rfs) else Surv(t.dmfs, e.dmfs))
  fit <- coxph(follow_up ~ gene)
  c(estimate = unname(coef(fit)), standard_error = sqrt(vcov(fit)[1]))
}

effects <- t(sapply(c("mainz", "nki", "transbig", "unt", "upp", "vdx"), effect))
print(effects, digits = 6)
pooled <- rma(effects[-1, 1], sei = effects[-1, 2], test = "adhoc", control = list(threshold = 1e-10))
print(with(pooled, c(estimate = b, lower = ci.lb, upper = ci.ub, tau_squared = tau2)), digits = 6)
