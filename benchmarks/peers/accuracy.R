# Rscript accuracy.R FOLDER PEER...: each peer's concordance and seconds on the splits that accuracy.py wrote.
library(survival)
invisible(loadNamespace("glmnet"))
given <- commandArgs(TRUE)

read_part <- function(stem, role) {
  kinds <- readLines(paste0(stem, ".kinds"))
  file <- paste0(stem, ".", role)
  table <- matrix(readBin(file, "double", file.size(file) / 8), ncol = length(kinds))
  inputs <- kinds %in% c("covariate", "feature")
  y <- if (kinds[1] == "label") table[, 1] else Surv(table[, 1], table[, 2])
  list(x = table[, inputs], y = y, free = kinds[inputs] == "covariate")
}

predicted <- function(peer, training, x) {
  cox <- is.Surv(training$y)
  if (peer == "clinical") {
    if (!any(training$free)) return(numeric(nrow(x)))
    terms <- training$x[, training$free, drop = FALSE]
    slopes <- if (cox) coef(coxph(training$y ~ terms)) else coef(glm(training$y ~ terms, family = binomial))[-1]
    return(x[, training$free, drop = FALSE] %*% slopes)
  }
  lasso <- peer == "glmnet_lasso"
  settings <- list(alpha = as.numeric(lasso), penalty.factor = as.numeric(!training$free), nlambda = 40,
                   lambda.min.ratio = if (lasso) 0.05 else 0.001)
  family <- if (cox) list(family = "cox", cox.ties = "breslow") else list(family = "binomial")
  predict(do.call(glmnet::cv.glmnet, c(training[c("x", "y")], settings, family)), x, s = "lambda.min")
}

rows <- list()
for (stem in sub("[.]kinds$", "", list.files(given[1], "[.]kinds$", full.names = TRUE))) {
  training <- read_part(stem, "train")
  test <- read_part(stem, "test")
  for (peer in given[-1]) {
    set.seed(1)
    took <- system.time(score <- as.numeric(predicted(peer, training, test$x)))[["user.self"]]
    ranked <- concordance(test$y ~ score, reverse = is.Surv(test$y))$concordance
    rows[[length(rows) + 1]] <- data.frame(split = basename(stem), peer, c_index = ranked, seconds = took)
  }
}
write.csv(do.call(rbind, rows), file.path(given[1], "results.csv"), row.names = FALSE)
