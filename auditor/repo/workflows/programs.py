"""The programs that documents name and that an audit must not run."""

import re

from auditor.records.repo import LeftOutKind

REASONS: dict[LeftOutKind, str] = {
    "setup": "the audit makes its own copy and environment",
    "install": "the audit installs the declared dependencies itself",
    "server": "it starts a server, which never finishes",
    "gui": "it opens a window",
    "interactive": "it waits for typed input",
    "container": "it needs a container engine or a cluster",
    "network": "it only downloads, and the audit has no network",
    "unsafe": "it pushes, uploads, deploys or deletes",
    "other-os": "it is for another operating system",
    "other": "it is a development tool, not a workflow",
}

_PACKAGE_MANAGERS = "pip[\\d.]*|pipx|uv|poetry|pipenv|pdm|hatch|rye|pixi|conda|mamba|micromamba"
# The first match decides. Each is matched against the start of a command.
_PATTERNS: list[tuple[LeftOutKind, str]] = [
    (
        "setup",
        r"(?:git|gh repo) (?:clone|submodule|checkout|switch)|(?:python )?\S*(?:virtualenv|venv)(?= )|pyenv",
    ),
    ("setup", r"(?:(?:source|\.|call) )?\S*[Aa]ctivate(?:\.\w+)?|deactivate|workon|Set-ExecutionPolicy"),
    ("setup", rf"(?:{_PACKAGE_MANAGERS}) (?:venv|env|create|activate|deactivate|shell|init)|dvc init"),
    ("unsafe", rf"(?:{_PACKAGE_MANAGERS}) publish|twine|git (?:push|commit|add|rm|tag|config|reset|clean)"),
    ("install", rf"{_PACKAGE_MANAGERS}|apt(?:-get)?|brew|yum|dnf|choco|winget|npm|yarn|ipykernel|ensurepip"),
    ("install", r"python setup\.py|pre-commit install|git lfs install|pip-(?:compile|sync)"),
    ("server", r"streamlit|flask|uvicorn|gunicorn|fastapi|gradio|tensorboard|voila|chainlit|http\.server"),
    ("server", r"mlflow (?:ui|server|models serve)|bentoml serve|(?:panel|bokeh|mkdocs) serve|airflow|ngrok"),
    ("server", r"kedro (?:viz|jupyter|ipython)"),
    ("server", r"jupyter(?:[- ]?(?:lab|notebook))?|notebook|waitress-serve|python manage\.py"),
    ("container", r"docker(?:-compose)?|podman|kubectl|helm|minikube|singularity|apptainer|sbatch|srun|qsub"),
    (
        "network",
        r"wget|curl|gdown|kaggle (?:datasets|competitions) download|(?:git|dvc) (?:lfs )?(?:pull|fetch)",
    ),
    ("network", r"nltk\.downloader|spacy download|(?:huggingface-cli|hf) download|dvc (?:get|import)"),
    ("network", r"python -c .*\b(?:nltk|spacy\.cli)\.download\b.*"),
    ("unsafe", r"rm|rmdir|shred|find .*(?:-delete|rm\b).*|dvc (?:push|gc|destroy|remove|add|remote|commit)"),
    (
        "unsafe",
        r"scp|rsync|ssh|aws|gcloud|gsutil|az|heroku|vercel|terraform|cml|gh|huggingface-cli|hf|kaggle",
    ),
    ("unsafe", r"wandb|kill|pkill"),
    ("other-os", r"\S+\.(?:bat|cmd|ps1|exe)|powershell|pwsh|xcopy|del"),
    ("other", r"git|dvc|kedro|black|isort|flake8|pylint|ruff|mypy|pre-commit|mkdocs|sphinx-build|bandit"),
]
_COMPILED = [(kind, re.compile(rf"(?:{pattern})(?: |$)")) for kind, pattern in _PATTERNS]

# Programs that only start another. What follows them is the command.
_LAUNCHER = re.compile(
    r"(?:sudo|time|nohup|exec|env|winpty|xvfb-run|(?:poetry|pipenv|pdm|hatch|rye|pixi) run"
    r"|uv run(?: --(?:with|python|extra|group|env-file)[ =]\S+| --[\w-]*)*"
    r"|(?:conda|mamba|micromamba) run(?: (?:-n|--name|-p) \S+| --[\w-]+)*) "
)
_PYTHON = re.compile(r"(?:\S*/)?(?:i?python[\d.]*|py)(?:\.exe)?|\$\{?PYTHON\w*\}?")
_IN_ENVIRONMENT = re.compile(r"\S*env\S*/(?:bin|Scripts)/(?![Aa]ctivate)([\w.-]+?)(?:\.exe)?")

_PLACEHOLDER = re.compile(
    r"<[^\s<>][^<>]*>|(?:^|\s)\[[^\]]*\](?:\s|$)|(?:^|[\s=/])\{[\w ,|-]+\}|(?:^|\s)(?:\.\.\.|…)"
    r"|(?i:path[/_-]to|(?<![a-z])your[_ /-]|(?<![a-z])x{3,}(?![a-z]))|\s[A-Za-z]:[/\\]"
    r"|\s(?:[A-Z]+_)*(?:PATH|FILE|FILENAME|DIR|FOLDER|NAME|ID|KEY|TOKEN|URL|OPTIONS|ARGS)(?:_[A-Z]+)*(?:\s|$)"
    r"|\s[\w-]+(?:\|[\w-]+)+(?:\s|$)"
)
_STAND_IN_SCRIPT = re.compile(r"(?:my|your)\w*|(?:script|file|notebook|program)(?:[_-]?name)?|name", re.I)


def left_out_kind(command: str) -> LeftOutKind | None:
    return next((kind for kind, pattern in _COMPILED if pattern.match(command)), None)


def without_launcher(words: list[str]) -> list[str]:
    """The command as the audit's environment runs it: by its own `python`, with nothing in front."""
    while launcher := _LAUNCHER.match(" ".join(words)):
        words = words[len(launcher[0].split()) :]
        if launcher[0].startswith("uv") and words and words[0].endswith(".py"):
            words = ["python", *words]
    if words and _PYTHON.fullmatch(words[0]):
        return ["python", *words[2 if words[1:] and re.fullmatch(r"-3[\d.]*", words[1]) else 1 :]]
    if words and (tool := _IN_ENVIRONMENT.fullmatch(words[0])):
        return [tool[1], *words[1:]]
    return words


def has_placeholder(command: str) -> bool:
    return bool(_PLACEHOLDER.search(command))


def is_stand_in(script_stem: str) -> bool:
    """Whether the name of a script that is not there is a way to say "your script"."""
    return bool(_STAND_IN_SCRIPT.fullmatch(script_stem))
