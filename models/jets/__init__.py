"""The jet autoencoder."""
