"""Tables in text, Excel and Parquet files, which every other reader builds on."""
