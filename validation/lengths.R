# Writes tests/fixtures/counts/isoforms: simulated Salmon files, and tximport's lengthScaledTPM counts of them.
# Run from the project's root: Rscript validation/lengths.R
library(tximport)
set.seed(1)
folder <- "tests/fixtures/counts/isoforms"
isoforms <- rep(1:3, length.out = 30)
map <- data.frame(transcript = sprintf("t%02d", seq_len(sum(isoforms))), gene = rep(sprintf("g%02d", 1:30), isoforms))
bases <- round(runif(nrow(map), 400, 5000))
files <- character()
for (sample in sprintf("S%d", 1:4)) {
  effective <- round(bases - runif(nrow(map), 150, 250), 1)
  # Each sample has its own use of isoforms, and some genes have no reads.
  reads <- round(rgamma(nrow(map), 0.7) * rbinom(nrow(map), 1, 0.8) * effective * runif(1, 0.1, 0.4), 3)
  tpm <- signif(1e6 * reads / effective / sum(reads / effective), 10)
  files[sample] <- file.path(folder, sample, "quant.sf")
  dir.create(dirname(files[sample]), recursive = TRUE, showWarnings = FALSE)
  quant <- data.frame(Name = map$transcript, Length = bases, EffectiveLength = effective, TPM = tpm, NumReads = reads)
  write.table(quant, files[sample], sep = "\t", quote = FALSE, row.names = FALSE)
}
write.csv(map, file.path(folder, "tx2gene.csv"), quote = FALSE, row.names = FALSE)
scaled <- tximport(files, "salmon", tx2gene = map, countsFromAbundance = "lengthScaledTPM", dropInfReps = TRUE)
write.csv(signif(scaled$counts, 10), file.path(folder, "tximport.csv"), quote = FALSE)
