"""The report of `textda evaluate`."""
