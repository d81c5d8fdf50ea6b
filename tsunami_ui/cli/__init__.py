"""The `tsunami-damage` command. Slow imports are lazy, so that `--help` is fast."""
