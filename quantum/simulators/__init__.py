"""The tensor-train simulator, and the compiled loops of both simulators."""
