# Writes tests/fixtures/measures/meta-analysis.json from simulated studies. Run from the repository's root.
suppressMessages({library(metafor); library(jsonlite)})
set.seed(1)
cases <- expand.grid(studies = c(1, 2, 3, 6, 20), tau = c(0, 0.1, 0.6))
results <- lapply(seq_len(nrow(cases)), function(i) {
  errors <- round(runif(cases$studies[i], 0.05, 0.4), 3)
  effects <- round(rnorm(length(errors), 0.3, sqrt(errors^2 + cases$tau[i]^2)), 3)
  fit <- suppressWarnings(rma(effects, sei = errors, test = "adhoc", control = list(threshold = 1e-12, maxiter = 1e4)))
  new <- predict(fit)
  list(effects = I(effects), errors = I(errors), weights = I(unname(weights(fit)) / 100), estimate = fit$beta[1],
       standard_error = fit$se, lower = fit$ci.lb, upper = fit$ci.ub, p = fit$pval, tau_squared = fit$tau2,
       i_squared = fit$I2 / 100, q = fit$QE, q_p = fit$QEp, prediction_lower = new$pi.lb, prediction_upper = new$pi.ub)
})
dir.create("tests/fixtures/measures", recursive = TRUE, showWarnings = FALSE)
write_json(results, "tests/fixtures/measures/meta-analysis.json", digits = 10, auto_unbox = TRUE, pretty = TRUE)
