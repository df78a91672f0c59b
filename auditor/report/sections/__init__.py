"""The sections of a report. Each function takes a Dossier, and is empty where there is nothing to say."""
