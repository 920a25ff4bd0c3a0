"""All that travels inside a checkpoint. Files here import each other only by name, and nothing else of ours."""
