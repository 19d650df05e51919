# Writes tests/fixtures/design/ from a simulated cohort with batches and repeated patients. Run from the repository's root.
suppressMessages({library(survival); library(sandwich); library(glmnet); library(splines); library(metafor); library(jsonlite)})
set.seed(1)
n <- 160
d <- data.frame(patient = sample(110, n, replace = TRUE), g = round(rnorm(n), 3), age = round(runif(n, 30, 80), 1))
d$batch <- c(1, 1, 2, 3, 3, 4)[d$patient %% 6 + 1]
x <- round(matrix(rnorm(n * 8), n) + d$batch / 2, 3)
colnames(x) <- paste0("x", 1:8)
risk <- 0.5 * d$g + 0.4 * d$batch + ((d$age - 55) / 25)^2 + rnorm(110)[d$patient] / 2 + x[, 1] / 2 - 2
lifetime <- rexp(n, exp(risk) / 4)
censoring <- runif(n, 2, 9)
d$time <- ceiling(pmin(lifetime, censoring) * 12) / 12
d$event <- as.integer(lifetime <= censoring)
d$label <- rbinom(n, 1, plogis(risk))
d$treated <- rbinom(n, 1, 0.5)
d$rare <- as.integer(d$event == 0 & runif(n) < 0.4)
d$half <- d$treated - 0.5
d$within <- d$g - ave(d$g, d$batch)

first <- function(fit, variance = vcov(fit), term = "g") c(coef(fit)[[term]], sqrt(variance[term, term]))
logistic <- glm(label ~ g + age + factor(batch), binomial, d, control = list(epsilon = 1e-12))
knots <- quantile(d$age, c(0.05, 0.35, 0.65, 0.95))
curve <- ns(d$age, knots = knots[2:3], Boundary.knots = knots[c(1, 4)])
profile <- function(b) coxph(Surv(time, event) ~ age + strata(batch) + offset(b * rare), d)$loglik[2]
deviance <- function(b) 2 * (profile(-40) - profile(b))
lambdas <- c(0.3, 0.1, 0.03)
penalised <- function(alpha, y, family, free) {
  fit <- glmnet(cbind(free, x), y, family, alpha = alpha, lambda = lambdas, thresh = 1e-16,
                penalty.factor = rep(0:1, c(ncol(free), 8)))
  unname(t(as.matrix(fit$beta[colnames(x), ])))
}
glmnet.control(epsnr = 1e-14, mxitnr = 1000)
effects <- c(0.42, 0.1, 0.55, 0.3)
errors <- c(0.12, 0.2, 0.31, 0.15)
common <- rma(effects, sei = errors, method = "FE")
results <- list(
  cox_stratified = first(coxph(Surv(time, event) ~ g + age + strata(batch), d)),
  cox_clustered = first(coxph(Surv(time, event) ~ g + age + strata(batch), d, cluster = patient)),
  cox_curved = first(coxph(Surv(time, event) ~ g + curve + strata(batch), d)),
  logistic_stratified = first(logistic),
  logistic_clustered = first(logistic, vcovCL(logistic, d$patient)),
  benefit_stratified = first(coxph(Surv(time, event) ~ half * within + half * age + strata(batch), d), term = "half:within"),
  log_rank_p = pchisq(survdiff(Surv(time, event) ~ treated + strata(batch), d)$chisq, 1, lower.tail = FALSE),
  c_index = concordance(Surv(time, event) ~ g + strata(batch), d, reverse = TRUE)$concordance,
  separated = c(deviance(0), uniroot(function(b) deviance(b) - qchisq(0.95, 1), c(-15, 0), tol = 1e-10)$root),
  lambdas = lambdas,
  cox_ridge = penalised(0, stratifySurv(Surv(d$time, d$event), d$batch), "cox", cbind(age = d$age)),
  cox_lasso = penalised(1, stratifySurv(Surv(d$time, d$event), d$batch), "cox", cbind(age = d$age)),
  logistic_lasso = penalised(1, d$label, "binomial", model.matrix(~ age + factor(batch), d)[, -1]),
  pool = list(effects = effects, errors = errors, common = c(common$beta[1], common$ci.lb, common$ci.ub))
)
dir.create("tests/fixtures/design", recursive = TRUE, showWarnings = FALSE)
write.csv(cbind(d, x), "tests/fixtures/design/simulated.csv", row.names = FALSE)
write_json(results, "tests/fixtures/design/r.json", digits = 10, auto_unbox = TRUE, pretty = TRUE)
