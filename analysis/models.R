# The report's models of the answers in lme4, to check or extend. Usage: Rscript models.R STUDY
# Each formula and its degrees of freedom come from models.csv, so the tests are the report's.
library(lme4)

result <- function(name) {
  path <- file.path(commandArgs(trailingOnly = TRUE)[1], "results", name)
  read.csv(path, na.strings = "", colClasses = "character", encoding = "UTF-8", check.names = FALSE)
}
answers <- result("answers_long.csv")
terms <- result("models.csv")

# Levels are coded as in the report: each against the first, averaged over the other factors.
coded <- function(values, own, centred) {
  if (all(is.na(own$level))) return(as.numeric(values) - mean(as.numeric(values)))
  values <- factor(values, unique(c(own$against[1], own$level, values)))
  k <- nlevels(values)
  contrasts(values) <- contr.treatment(levels(values)) - centred / k
  values
}

for (model in split(terms, list(terms$task, terms$formula), drop = TRUE)) {
  outcome <- model$outcome[1]
  accuracy <- startsWith(outcome, "accuracy_")
  if (!accuracy && outcome != "time_ms") next
  prompt <- if (accuracy) sub("accuracy_", "", outcome) else "1"
  rows <- answers[answers$task == model$task[1] & answers$prompt == prompt, ]
  rows[[outcome]] <- as.numeric(if (accuracy) rows$correct else rows$time_ms)
  formula <- as.formula(model$formula[1])
  rows <- rows[complete.cases(rows[all.vars(formula)]), ]
  factors <- intersect(model$factor, names(rows))
  crossed <- length(setdiff(factors, "stimulus_type")) > 1
  for (name in factors) rows[[name]] <- coded(rows[[name]], subset(model, factor == name), crossed)

  fit <- if (accuracy) glmer(formula, rows, binomial, nAGQ = 0) else lmer(formula, rows)
  found <- as.data.frame(coef(summary(fit))[, 1:2, drop = FALSE])
  found$df <- as.numeric(model$df[1])
  found$p <- 2 * pt(-abs(found[[1]] / found[[2]]), found$df)
  cat("\n", model$task[1], ": ", model$formula[1], "\n", sep = "")
  if (any(model$test != "t", na.rm = TRUE)) {
    cat("A level's answers are all right or all wrong. lme4's tests fail there: use models.csv.\n")
  } else {
    print(found)
  }
}
