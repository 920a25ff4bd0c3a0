"""Model set-up, Trainer wiring and model cards."""
