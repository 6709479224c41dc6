"""The comparison of conditions."""
