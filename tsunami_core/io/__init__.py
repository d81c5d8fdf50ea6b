"""Readers and writers for tables, vector files, rasters and the archive format."""
