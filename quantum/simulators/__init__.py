"""The tensor-train simulator, and the compiled loops of the state-vector simulator."""
