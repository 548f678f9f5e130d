"""Faults under load, and an audit of what they left: python -m benchmarks.soak"""
