# Writes tests/fixtures/penalised/ from simulated patients. Run from the repository's root, with glmnet 5.0 or later.
suppressMessages({library(glmnet); library(survival)})
stopifnot(packageVersion("glmnet") >= "5.0")
set.seed(1)
folder <- "tests/fixtures/penalised"
dir.create(folder, recursive = TRUE, showWarnings = FALSE)
save_table <- function(table, name) write.csv(table, file.path(folder, name), row.names = FALSE, quote = FALSE)

# Correlated features on unequal scales; times in coarse steps, so that many are tied. x3 is constant, and x4 is
# constant without the first patient's fold.
n <- 60
p <- 80
modules <- matrix(rnorm(n * 4), n)
x <- round(sweep(modules[, rep_len(1:4, p)] + matrix(rnorm(n * p), n) + 0.5, 2, rep_len(c(0.5, 1, 3), p), "*"), 2)
x[, 3] <- 1
x[, 4] <- seq_len(n) == 1
colnames(x) <- paste0("x", seq_len(p))
clinical <- cbind(c1 = round(modules[, 1] + rnorm(n), 2), c2 = rbinom(n, 1, 0.4))
risk <- 1.2 * modules[, 2] + 0.4 * clinical[, 1]
failure <- rexp(n, exp(risk))
censoring <- rexp(n, 0.4)
patients <- data.frame(time = ceiling(6 * pmin(failure, censoring)), event = as.integer(failure < censoring),
                       label = rbinom(n, 1, plogis(risk - 0.3)), fold = sample(rep_len(1:7, n)))
save_table(cbind(patients, clinical, x), "simulated-patients.csv")

tight <- list(thresh = 1e-16, maxit = 1e7, epsnr = 1e-12, mxitnr = 1000, fdev = 0)
alphas <- c(ridge = 0, lasso = 1, elastic_net = 0.5)
fits <- NULL
for (family in c("cox", "binomial")) for (penalty in names(alphas)) for (features in c(p, 8)) {
  for (covariates in c(2, 0)) {
    design <- cbind(clinical[, seq_len(covariates)], x[, seq_len(features)])
    shared <- list(x = design, y = if (family == "cox") Surv(patients$time, patients$event) else patients$label,
                   family = family, alpha = alphas[[penalty]], cox.ties = "breslow", control = tight,
                   penalty.factor = rep(0:1, c(covariates, features)))
    largest <- do.call(glmnet, c(shared, nlambda = 5, lambda.min.ratio = 0.5))$lambda[1]
    lambda <- if (penalty == "ridge") 50 * 0.2^(0:5) else 0.2 * 0.65^(0:5)
    curve <- do.call(cv.glmnet, c(shared, list(lambda = lambda, foldid = patients$fold)))
    coefficients <- matrix(0, length(lambda), 2 + p, dimnames = list(NULL, c(colnames(clinical), colnames(x))))
    coefficients[, colnames(design)] <- t(as.matrix(curve$glmnet.fit$beta))
    intercept <- if (family == "cox") 0 else unname(curve$glmnet.fit$a0)
    fits <- rbind(fits, data.frame(family, penalty, features, covariates, lambda, signif(cbind(
      largest, deviance = unname(curve$cvm), standard_error = unname(curve$cvsd), intercept, coefficients), 7)))
  }
}
save_table(fits, "fits.csv")
