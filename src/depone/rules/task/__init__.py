"""The task protocol's judgements."""
