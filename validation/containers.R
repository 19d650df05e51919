# Writes one simulated cohort in each of R's containers, and as plain tables that say what R itself sees in them.
#   Rscript validation/containers.R FOLDER [REAL CONTAINERS]
suppressMessages({library(Biobase); library(SummarizedExperiment); library(edgeR); library(haven)})
arguments <- commandArgs(TRUE)
real <- if (length(arguments) > 1) normalizePath(arguments[2])
setwd(arguments[1])
invisible(Sys.setlocale("LC_CTYPE", "C.UTF-8"))
set.seed(1)

exactly <- function(x) {
  if (inherits(x, "haven_labelled")) x <- as_factor(zap_missing(x), levels = "default")
  if (is.numeric(x)) ifelse(is.na(x), NA, sprintf("%.17g", as.numeric(x))) else as.character(x)
}
shown <- function(table, name, names = rownames(table)) {
  columns <- lapply(as.data.frame(table, optional = TRUE), exactly)
  if (!is.null(names)) columns <- c(list(`column 1` = names), columns)
  write.csv(as.data.frame(columns, optional = TRUE), paste0(name, ".csv"), row.names = FALSE, na = "")
}

n <- 60
ids <- sprintf("P-%02d", 1:n)
genes <- c("TP53", "1-Sep", "G\u00e8ne", paste0("G", 4:40))
values <- matrix(rnorm(40 * n, 8), 40, dimnames = list(genes, ids))
values[2, 3] <- NA
counts <- matrix(rnbinom(40 * n, mu = 300, size = 3), 40, dimnames = list(paste0("G", 1:40), ids))
storage.mode(counts) <- "integer"
sheet <- data.frame(
  row.names = ids, months = round(rexp(n, exp(values[1, ] - 11)), 2), dead = rep(c(TRUE, TRUE, FALSE), n / 3),
  stage = factor(rep(c("II", "I", NA), n / 3), c("II", "I")), order = 1:n, code = as.character(c(1e5, 2.5, 3:n)),
  town = rep(c("Z\u00fcrich", iconv("Malm\u00f6", "UTF-8", "latin1"), "Why? Not"), n / 3),
  seen = as.Date("2004-02-01") + 1:n, at = as.POSIXct("2004-06-01 09:30:00", tz = "Asia/Tokyo") + 86400 * 1:n
)
features <- data.frame(row.names = genes, probeset = paste0("p", 1:40), symbol = paste0("S", 1:40))
shown(values, "values"); shown(counts, "counts"); shown(sheet, "sheet")

eset <- ExpressionSet(values, AnnotatedDataFrame(sheet), AnnotatedDataFrame(features))
for (version in 2:3) for (compress in c("none", "gzip", "bzip2", "xz")) for (ascii in c(FALSE, TRUE, NA)) {
  name <- sprintf("form-%d-%s-%s", version, compress, ascii)
  packing <- if (compress == "none") FALSE else compress
  saveRDS(eset, paste0(name, ".rds"), ascii = ascii, version = version, compress = packing)
  save(eset, file = paste0(name, ".rda"), ascii = ascii, version = version, compress = packing)
}
for (version in 2:3) writeBin(serialize(eset, NULL, xdr = FALSE, version = version), sprintf("form-%d-native.rds", version))

saveRDS(values, "matrix.rds"); saveRDS(t(values), "turned.rds"); saveRDS(sheet, "sheet.rds")
saveRDS(as.data.frame(values), "frame.rds")
saveRDS(tibble::as_tibble(values, rownames = "gene"), "tibble.rds")
helper <- compiler::cmpfun(function(x) stop("this must never run"))
bytes <- list(structure(as.raw(250:255), note = "raw"), .BaseNamespaceEnv)
delayedAssign("promised", file.create("ran"))
save(values, sheet, helper, promised, bytes, file = "workspace.RData", eval.promises = FALSE)
saveRDS(list(expression = values, clinical = sheet), "list.rds")

experiment <- SummarizedExperiment(list(log2 = values), colData = sheet, rowData = features)
saveRDS(experiment, "summarized.rds")
rowRanges(experiment) <- GRanges("1", IRanges(1:40, width = 5, names = genes), symbol = features$symbol)
experiment$stage <- Rle(experiment$stage)
saveRDS(experiment, "ranged.rds")
saveRDS(SummarizedExperiment(list(counts = counts, cpm = cpm(counts)), colData = sheet), "two.rds")
saveRDS(SummarizedExperiment(list(counts = as(counts, "CsparseMatrix")), colData = sheet), "sparse.rds")
saveRDS(DGEList(counts, samples = sheet, genes = data.frame(Symbol = features$symbol)), "dge.rds")
saveRDS(DESeq2::DESeqDataSetFromMatrix(counts, sheet, ~1), "deseq.rds")

numbered <- data.frame(id = n:1, months = sheet$months, weeks = as.difftime(1:n, units = "weeks"), until = as.Date("9999-12-31"))
saveRDS(SummarizedExperiment(list(log2 = `colnames<-`(values, NULL)), colData = numbered), "unnamed.rds")
saveRDS(numbered, "numbered-sheet.rds"); saveRDS(`colnames<-`(values, 1:n), "numbered-matrix.rds")
merged <- DGEList(counts)
merged$samples <- `rownames<-`(merged$samples[n:1, ], NULL)
saveRDS(merged, "merged.rds")
saveRDS(voom(counts), "voom.rds")

saveRDS(SingleCellExperiment::SingleCellExperiment(list(counts = counts)), "cells.rds")
colnames(counts) <- replicate(n, paste(c(sample(c("A", "C", "G", "T"), 16, TRUE), "-1"), collapse = ""))
saveRDS(counts, "barcodes.rds")
saveRDS(lm(months ~ order, sheet), "model.rds")
saveRDS(SummarizedExperiment(list(log2 = DelayedArray::DelayedArray(values))), "delayed.rds")

labelled_sheet <- data.frame(
  id = ids, months = sheet$months, town = rep(c("Z\u00fcrich", "Bern"), n / 2), seen = sheet$seen,
  status = labelled(ifelse(sheet$dead, 2, 1), c(alive = 1, dead = 2)),
  age = labelled_spss(c(999, 90, 20 + 3:n), c(unknown = 999, `90 or older` = 90), na_values = 999)
)
write_sav(labelled_sheet, "labelled.sav"); write_sav(labelled_sheet, "labelled.zsav", compress = "zsav")
saveRDS(labelled_sheet, "labelled.rds")
labelled_sheet$age <- labelled(c(tagged_na("a"), 90, 20 + 3:n), c(unknown = tagged_na("a"), `90 or older` = 90))
for (version in c(10, 13, 14)) write_dta(labelled_sheet, sprintf("labelled-%d.dta", version), version = version)
shown(labelled_sheet, "labelled", NULL)

if (!is.null(real)) {
  loaded <- function(name) get(load(file.path(real, "r-objects", name)))
  x <- loaded("GSE30009_eset.rda")
  shown(exprs(x), "GSE30009_eset.rda-values"); shown(pData(x), "GSE30009_eset.rda")
  x <- loaded("ICB_small_Van_Allen.rda")
  shown(assay(x), "ICB_small_Van_Allen.rda-values"); shown(colData(x), "ICB_small_Van_Allen.rda")
  x <- loaded("miniACC.RData")
  shown(assay(attr(attr(x, "ExperimentList"), "listData")$RPPAArray), "miniACC.RData-values")
  shown(attr(attr(x, "colData"), "listData"), "miniACC.RData", attr(attr(x, "colData"), "rownames"))
  shown(readRDS(file.path(real, "r-objects/bladder-binder-clinical.rds")), "bladder-binder-clinical.rds")
  readers <- list(sas7bdat = read_sas, xpt = read_xpt, dta = read_dta, sav = read_sav)
  for (path in list.files(file.path(real, c("sas", "spss-stata")), full.names = TRUE)) {
    shown(readers[[tools::file_ext(path)]](path), basename(path), NULL)
  }
}
