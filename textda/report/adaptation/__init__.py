"""The report of `textda adapt`."""

from textda.report.adaptation.findings import Findings, examine

__all__ = ["Findings", "examine"]
