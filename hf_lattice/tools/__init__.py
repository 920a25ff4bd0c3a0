"""What works on a trained model."""
