"""One thin module for each command. Heavy imports wait inside `run`, so that `--help` is instant."""
