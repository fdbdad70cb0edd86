"""Fetches the policy that is in force."""
