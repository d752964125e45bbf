# Prints reference.txt: what `posterior` says of the draws that posterior.rs generates.
#   Rscript reference.R > reference.txt
# The draws take only exactly rounded arithmetic, so both languages get the same bits.
suppressMessages(library(posterior))

uniforms <- function(count) {
  step <- function(state, .) (48271 * state) %% 2147483647
  Reduce(step, seq_len(count), 1, accumulate = TRUE)[-1] / 2147483647
}
remember <- function(u, rho) {
  apply(u - 0.5, 2, function(e) Reduce(function(x, e) rho * x + e, e, accumulate = TRUE))
}
kinds <- list(
  uniform = function(u) u,
  heavy = function(u) 1 / (u - 0.5),
  sticky = function(u) remember(u, 0.9),
  slow = function(u) remember(u, 0.998),
  alternating = function(u) remember(u, -0.8),
  ties = function(u) floor(8 * remember(u, 0.7)),
  binary = function(u) (remember(u, 0.5) > 0.3) + 0,
  apart = function(u) u + col(u) / 4,
  widths = function(u) (u - 0.5) * col(u)
)
shapes <- list(c(1, 101), c(1, 4000), c(2, 13), c(3, 333), c(4, 1000), c(64, 50), c(4, 20001))

cat("# From posterior", format(packageVersion("posterior")), "by reference.R\n")
for (kind in names(kinds)) for (shape in shapes) {
  chains <- shape[1]
  x <- kinds[[kind]](matrix(uniforms(prod(shape)), ncol = chains))
  nested <- if (chains %% 2 == 0) rhat_nested(x, superchain_ids = seq_len(chains) %% 2) else NA
  figures <- suppressWarnings(c(
    rhat(x), rhat_basic(x), nested, ess_bulk(x), ess_tail(x), ess_mean(x),
    ess_quantile(x, c(0.3, 1)), mcse_mean(x), mcse_sd(x), mcse_quantile(x, c(0.05, 0.5))
  ))
  cat(kind, shape, sprintf("%.12g", figures), fill = 1000)
}
