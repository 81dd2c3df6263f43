"""The kinds of trained model. Each scores in floating point, lowers itself, and says what it is checked against."""
