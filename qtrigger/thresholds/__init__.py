"""`calibrate`: working points for a trigger, or for the scores of any model."""
