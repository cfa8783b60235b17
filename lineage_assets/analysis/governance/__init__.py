"""Sensitive data, policy, sign-offs and the gap map."""
