"""The files in which R, scanpy, SAS, Stata and SPSS save their objects. Nothing in a file is ever evaluated."""
