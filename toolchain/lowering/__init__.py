"""From trained models to Programs."""
