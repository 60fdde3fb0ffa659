"""Adapters and helpers that need torch or ONNX Runtime."""
