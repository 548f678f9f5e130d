"""The guard rails. One that applies to a call and has nothing against it says so, with the effect PASS."""
