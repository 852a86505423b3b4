//! Parquet bytes in, kernel vectors and Arrow arrays out.
