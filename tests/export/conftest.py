from tests.report.audits import failing, hostile, waived

__all__ = ["failing", "hostile", "waived"]
