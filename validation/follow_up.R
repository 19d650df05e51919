# Rscript validation/follow_up.R SHARED: R's results with competing events and late entry, for tests/follow_up.
# It writes a simulated cohort, and a few numbers for it and for three public cohorts.
suppressMessages({library(survival); library(cmprsk); library(riskRegression); library(prodlim)})
shared <- file.path(commandArgs(TRUE)[1], "data")
folder <- "tests/fixtures/follow_up"
dir.create(folder, showWarnings = FALSE)

set.seed(1)
n <- 300
x <- round(rnorm(n), 3)
z <- round(rnorm(n, 60, 10))
ends <- cbind(runif(n, 1, 12), rexp(n, 0.1 * exp(0.7 * x)), rexp(n, 0.06 * exp((z - 60) / 15)))
simulated <- data.frame(time = ceiling(10 * apply(ends, 1, min)) / 10, status = apply(ends, 1, which.min) - 1, x, z)
write.csv(simulated, file.path(folder, "simulated.csv"), row.names = FALSE)

cohorts <- list(
  simulated = simulated,
  mgus2 = with(read.csv(file.path(shared, "classic-trials/mgus2.csv.gz")),
               data.frame(time = ptime / 12, status = ifelse(pstat == 1, 1, 2 * death), x = mspike, z = age)),
  bladder = with(read.csv(file.path(shared, "bladder-competing/clinical.csv.gz")),
                 data.frame(time = time / 12, status, x = gradehigh, z = age)),
  metabric = with(read.csv(file.path(shared, "breast-metabric/clinical.csv.gz")),
                  data.frame(time = overall_survival_months / 12, status = cause, x = nottingham_prognostic_index,
                             z = age_at_diagnosis))
)

results <- lapply(cohorts, function(d) {
  d <- na.omit(d[d$time > 0, ])
  d$time <- round(d$time, 8)  # R takes times that differ by rounding error alone as tied.
  row <- seq_len(nrow(d))
  # Entry, batches and weights are made up from the row numbers, so that the tests can do the same.
  d <- transform(d, entry = row %% 4 / 2 * (time > 1.5), batch = row %% 3, weight = 1 + row %% 5, event = status == 1,
                 state = factor(status, 0:2), id = row, risk = plogis(scale(x)[, 1] + (z - 60) / 50 - 1))
  horizon <- 4.01
  curve <- summary(survfit(Surv(time, state) ~ 1, d), times = horizon)
  late_curve <- summary(survfit(Surv(entry, time, state) ~ 1, d, id = id), times = horizon)
  plain <- coxph(Surv(time, event) ~ z + x, d)
  late <- coxph(Surv(entry, time, event) ~ z + x + strata(batch), d)
  breslow <- coxph(Surv(entry, time, event) ~ z + x + strata(batch), d, ties = "breslow")
  alone <- coxph(Surv(time, event) ~ x, d)
  ranked <- function(y) with(concordance(y ~ d$risk, reverse = TRUE), c(concordance, sqrt(var)))
  scored <- Score(list(d$risk), Hist(time, status) ~ 1, d, cause = 1, times = horizon, null.model = FALSE)
  causes <- CSC(Hist(time, status) ~ z + x, d)
  weighted <- suppressWarnings(glm(event ~ z + x, binomial, d, weights = weight))
  list(
    patients = nrow(d),
    incidence = c(timepoints(cuminc(d$time, d$status), horizon)$est[1], curve$std.err[2]),
    late_incidence = late_curve$pstate[2],
    multivariable = c(coef(plain), sqrt(diag(vcov(plain)))),
    univariable = c(coef(alone), confint(alone), summary(alone)$coefficients[5]),
    late = c(coef(late), sqrt(diag(vcov(late)))),
    late_breslow = coef(breslow),
    hazards_p = cox.zph(plain)$table[1:2, "p"],
    late_hazards_p = cox.zph(late)$table[1:2, "p"],
    interaction_p = anova(update(plain, ~ . + factor(batch)), update(plain, ~ . + x * factor(batch)))[2, 4],
    c_index = ranked(Surv(d$time, d$event)),
    competing_c_index = ranked(Surv(ifelse(d$status == 2, 1000, d$time), d$event)),
    late_c_index = ranked(Surv(d$entry, d$time, d$event)),
    horizon_auc = unlist(scored$AUC$score[, c("AUC", "se")]),
    brier = scored$Brier$score$Brier,
    auc = as.numeric(pROC::ci.auc(d$event, d$risk, direction = "<", quiet = TRUE))[c(2, 1, 3)],
    predicted = drop(predictRisk(causes, d[1:5, ], cause = 1, times = 4)),
    weighted = c(coef(weighted)[-1], sqrt(diag(sandwich::vcovCL(weighted, ~id)))[-1])
  )
})
writeLines(jsonlite::toJSON(results, digits = 10, auto_unbox = TRUE, pretty = TRUE), file.path(folder, "results.json"))
