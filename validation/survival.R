# Writes tests/fixtures/treatment_benefit/: simulated patients, and what R's survival package makes of them.
# Run from the repository's root: Rscript validation/survival.R
library(survival)
set.seed(1)
folder <- "tests/fixtures/treatment_benefit"
dir.create(folder, recursive = TRUE, showWarnings = FALSE)

# Confounded enough for some propensities to be clipped. `tied` is in half years, with events at time zero.
n <- 120
d <- data.frame(age = round(rnorm(n, 62, 9), 1), stage = rbinom(n, 1, 0.45), g = round(rnorm(n), 3))
d$treated <- rbinom(n, 1, plogis(-1.5 + 1.8 * d$stage - 0.12 * (d$age - 62)))
lifetime <- rexp(n, 0.2 * exp(0.03 * (d$age - 62) + 0.5 * d$stage + 0.8 * d$g * (d$treated - 0.5)))
follow_up <- runif(n, 2, 9)
d$event <- as.integer(lifetime <= follow_up)
d$exact <- round(pmin(lifetime, follow_up), 6)
d$tied <- floor(2 * d$exact) / 2
propensity <- fitted(glm(treated ~ age + stage, binomial, d, control = list(epsilon = 1e-14)))
clipped <- pmin(pmax(propensity, 0.05), 0.95)
stopifnot(any(clipped != propensity), any(d$tied == 0 & d$event == 1))
d$weight <- 1 / ifelse(d$treated == 1, clipped, 1 - clipped)
write.csv(d, file.path(folder, "patients.csv"), row.names = FALSE, quote = FALSE)

d$t <- 2 * d$treated - 1
tight <- coxph.control(eps = 1e-12, toler.chol = 1e-14)
results <- do.call(rbind, lapply(c("exact", "tied"), function(times) {
  d$time <- d[[times]]
  arms <- summary(coxph(Surv(time, event) ~ treated, d, control = tight))
  verdict <- Surv(time, event) ~ t * (g + age + stage)
  z <- function(fit) summary(fit)$coefficients["t:g", "z"]
  main <- Surv(time, event) ~ treated + g + age + stage
  plain <- coxph(main, d, control = tight)
  weighted <- coxph(main, d, weights = weight, robust = TRUE, control = tight)
  curve <- survfit(Surv(time, event) ~ 1, d)
  weighted_curve <- survfit(Surv(time, event) ~ 1, d, weights = weight)
  values <- list(
    hazard_ratio = arms$conf.int[1, c(1, 3, 4)],
    wald_p = arms$coefficients[1, 5],
    log_rank_p = pchisq(survdiff(Surv(time, event) ~ treated, d)$chisq, 1, lower.tail = FALSE),
    coefficients = coef(plain),
    errors = sqrt(diag(vcov(plain))),
    weighted_coefficients = coef(weighted),
    robust_errors = sqrt(diag(vcov(weighted))),
    randomised_z = z(coxph(verdict, d, control = tight)),
    observational_z = z(coxph(verdict, d, weights = weight, robust = TRUE, control = tight)),
    at_risk = summary(curve, times = c(0, 2, 4, 6))$n.risk,
    restricted_mean = summary(weighted_curve, rmean = 5)$table[["rmean"]],
    follow_up = summary(survfit(Surv(time, 1 - event) ~ 1, d))$table[["median"]],
    hazards_p = head(cox.zph(plain, terms = FALSE)$table[, "p"], -1)
  )
  data.frame(times, name = rep(names(values), lengths(values)), value = unlist(values))
}))
write.csv(results, file.path(folder, "survival.csv"), row.names = FALSE, quote = FALSE)
