# Each marker's own effect on a simulated cohort, by coxph and glm. Run from the repository's root.
library(survival)
set.seed(1)
n <- 240
d <- data.frame(id = seq_len(n), age = round(rnorm(n, 62, 9)), size = round(rlnorm(n, 1, 0.5), 1),
                grade = factor(sample(c("low", "middle", "high"), n, TRUE), c("low", "middle", "high")),
                kras = factor(sample(c("wild", "mutant"), n, TRUE, c(0.6, 0.4)), c("wild", "mutant")))
d$arm <- rbinom(n, 1, plogis((d$age - 62) / 6))
hazard <- exp(0.03 * (d$age - 62) + 0.8 * (d$grade == "high") + 1.5 * (d$arm - 0.5) * (d$kras == "mutant"))
death <- ceiling(24 * rexp(n, hazard))
d$months <- pmin(death, 48)
d$dead <- as.integer(death <= 48)
d$responded <- rbinom(n, 1, plogis(0.5 * (d$size - 3)))
d$size[c(5, 77)] <- NA
write.csv(d, "tests/fixtures/sheet/patients.csv", row.names = FALSE, quote = FALSE)

d <- na.omit(d)
knots <- quantile(d$age, c(0.05, 0.35, 0.65, 0.95))
d$age <- splines::ns(d$age, knots = knots[2:3], Boundary.knots = knots[c(1, 4)])
chance <- pmin(pmax(fitted(glm(arm ~ age, binomial, d)), 0.05), 0.95)
d$weight <- 1 / ifelse(d$arm == 1, chance, 1 - chance)
rows <- NULL
for (marker in c("size", "grade", "kras")) {
  d$marker <- d[[marker]]
  fits <- list(
    prognosis = coxph(Surv(months, dead) ~ marker + age, d),
    response = glm(responded ~ marker + age, binomial, d, control = list(epsilon = 1e-14)),
    two_stage = glm(responded ~ marker, binomial, d, control = list(epsilon = 1e-14)),
    randomised = coxph(Surv(months, dead) ~ (marker + age) * arm, d),
    observational = coxph(Surv(months, dead) ~ (marker + age) * arm, d, weights = weight, robust = TRUE)
  )
  for (model in names(fits)) {
    fit <- fits[[model]]
    kept <- grep(if (model %in% c("randomised", "observational")) "^marker.*:arm" else "^marker", names(coef(fit)))
    table <- summary(fit)$coefficients
    ends <- confint.default(fit)
    rows <- rbind(rows, data.frame(model, marker, estimate = coef(fit)[kept], lower = ends[kept, 1],
                                   upper = ends[kept, 2], p = table[kept, ncol(table)]))
  }
}
write.csv(rows, "tests/fixtures/sheet/effects.csv", row.names = FALSE, quote = FALSE)
