# The tutorial's job with glmnet: 10 outer folds, the final model, then the validation.
# Arguments: FOLDER ALPHA CORES. Prints the held-out C and the validator's.
suppressMessages({library(glmnet); library(survival)})
arguments <- commandArgs(trailingOnly = TRUE)

read_cohort <- function(name) {
  sheet <- read.csv(file.path(arguments[1], name, "clinical.csv"))
  genes <- read.csv(file.path(arguments[1], name, "expression.csv"), row.names = 1, check.names = FALSE,
                    colClasses = c("character", rep("numeric", nrow(sheet))))
  # glmnet refuses a time of zero.
  list(x = t(as.matrix(genes))[as.character(sheet$sample), ], y = Surv(pmax(sheet$months, 0.01), sheet$event))
}
training <- read_cohort("gse4335")
validator <- read_cohort("gse3143")
shared <- intersect(colnames(training$x), colnames(validator$x))
x <- training$x[, shared]
aligned <- t(t(scale(validator$x[, shared])) * apply(x, 2, sd) + colMeans(x))

set.seed(1)
fold <- sample(rep_len(1:10, nrow(x)))
# Fold 0 holds nobody out, and scores the validator.
scores <- parallel::mclapply(0:10, function(k) {
  fit <- cv.glmnet(x[fold != k, ], training$y[fold != k], family = "cox", alpha = as.numeric(arguments[2]))
  as.vector(predict(fit, if (k) x[fold == k, ] else aligned, s = "lambda.min"))
}, mc.cores = as.integer(arguments[3]), mc.preschedule = FALSE)

held_out <- unsplit(scores[-1], fold)
cat(concordance(training$y ~ held_out + strata(fold), reverse = TRUE)$concordance,
    concordance(validator$y ~ scores[[1]], reverse = TRUE)$concordance, "\n")
