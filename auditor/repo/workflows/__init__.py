"""Works out what a repository says to run."""

from auditor.repo.workflows.plan import make_plan

__all__ = ["make_plan"]
