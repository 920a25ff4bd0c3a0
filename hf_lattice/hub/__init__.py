"""Pushing models to the Hugging Face Hub."""
