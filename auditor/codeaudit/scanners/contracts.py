"""Agreements between parts of a project that one side does not keep."""

import posixpath
import re
from collections.abc import Iterator
from itertools import combinations, pairwise

from auditor.codeaudit.candidates import Place, Signal, by_function, named
from auditor.codeaudit.environment import Access, accesses
from auditor.codeaudit.idioms import forwarded_to, substance
from auditor.codeaudit.imports import has_main_guard, path_changes
from auditor.codeaudit.model import Function, Import, Module, Statement
from auditor.codeaudit.similarity import features, likeness
from auditor.codeaudit.survey import Survey
from auditor.codeaudit.syntax import LOCAL, called, texts, words
from auditor.records.code import Candidate, Priority
from auditor.repo.known_packages import distribution_of
from auditor.source.import_paths import import_path
from auditor.wording import listing

UNREAD = Signal("contracts", "env-never-read")
FIXED_PATH = Signal("contracts", "path-ignores-env")
CANNOT_IMPORT = Signal("contracts", "script-cannot-import")
AS_LIBRARY = Signal("contracts", "script-as-library")
LOOSENED = Signal("contracts", "loosened-loading")
DYNAMIC = Signal("contracts", "dynamic-loading")
MUTATION = Signal("contracts", "module-mutation")
FORWARDING = Signal("contracts", "forwarding-wrapper")
UNREFERENCED = Signal("contracts", "unreferenced-function")
SAME_NAME = Signal("contracts", "same-name")

# Variables that the system or a common library reads.
_READ_BY_OTHERS = re.compile(
    r"(?:CUDA|CUBLAS|CUDNN|NCCL|GLOO|OMP|MKL|KMP|OPENBLAS|NUMEXPR|VECLIB|LOKY|TF|XLA|JAX|KERAS|TORCH|PYTORCH|PL|HF|WANDB"
    r"|TRANSFORMERS|TOKENIZERS|MASTER|AWS|GOOGLE|AZURE|OPENAI|KAGGLE|DJANGO|FLASK|GIT|PIP|UV|XDG|LC|LD|DYLD|SSL|QT|SDL"
    r"|MUJOCO|JAVA|SPARK|PYSPARK|COVERAGE)_\w+|PYTHON\w+|MPL\w+|\w+_PROXY|(?:LOCAL_)?RANK|WORLD_SIZE|PATH|HOME|LANG|TZ"
    r"|TERM|TMPDIR|DISPLAY|PAGER|LESS|COLUMNS|LINES|\w*COLORS?",
    re.I,
)
_PLACE_WORDS = {"dir", "directory", "path", "root", "folder", "file", "home"}
_USES_A_PATH = re.compile(r"Path|open|join|makedirs|listdir|glob")
_LOOSENINGS = {
    ("=weights_only", "#False"): "lets the file run code",
    ("=safe_mode", "#False"): "lets the file run code",
    ("=allow_pickle", "#True"): "lets the file run code",
    ("=strict", "#False"): "hides missing and unexpected keys",
    ("=ignore_mismatched_sizes", "#True"): "hides weights that do not fit",
}
_LOADS_A_FILE = {"spec_from_file_location", "SourceFileLoader", "load_source", "run_path"}
_LOADS_A_NAME = {"import_module", "__import__", "run_module"}
_CONVENTIONAL_NAME = re.compile(r"main|run|cli|setup|parse_args|get_(?:args|parser)|(?:pytest|test)_\w*|__\w+__")
_NOTABLE_UNUSED = 40  # In tokens.
_RELATED = 0.6
_RELATED_TO_UNUSED = 0.4
_MOST_NAMESAKES = 8


def find(survey: Survey) -> Iterator[Candidate]:
    found = [access for module in survey.project.modules.values() for access in accesses(module)]
    yield from _never_read(survey, found)
    yield from _fixed_paths(survey, found)
    yield from _scripts_as_libraries(survey)
    for module in survey.project.scanned:
        yield from _cannot_import(survey, module)
        yield from _loosened(module)
        yield from _dynamic(survey, module)
        yield from _mutations(survey, module)
    yield from _functions(survey)
    yield from _same_names(survey)


def _never_read(survey: Survey, found: list[Access]) -> Iterator[Candidate]:
    project, read = survey.project, {access.variable for access in found if not access.writes}
    writes: dict[str, list[Statement]] = {}
    for access in found:
        if access.writes and access.variable not in read and not project.is_excluded(access.statement.owner.file):
            writes.setdefault(access.variable, []).append(access.statement)
    if not writes:
        return
    packages = {each.module.partition(".")[0].lower() for module in project.scanned for each in module.imports}
    others = {name for name in packages if not survey.graph.ending_in(name)}
    expansions = re.compile(r"(?:\$\{?|%|env:)(\w+)")
    expanded = {name for text in survey.usage.documents.values() for name in expansions.findall(text)}
    for variable, statements in writes.items():
        if variable in expanded or _READ_BY_OTHERS.fullmatch(variable):
            continue
        mentions = [each for module in project.modules.values() for each in module.using(f"'{variable}")]
        is_passed_on = any(each not in statements and each.tokens[0] != "Assign" for each in mentions)
        may_be_read = is_passed_on or variable.partition("_")[0].lower() in others or survey.is_library
        places = [Place.of_statements([statement]) for statement in statements]
        message = f"The environment variable {variable} is set, and nothing in the project reads it"
        yield UNREAD.at(places, "low" if may_be_read else "medium", message, about=variable)


def _fixed_paths(survey: Survey, found: list[Access]) -> Iterator[Candidate]:
    written = {access.variable for access in found if access.writes}
    handed: dict[str, Access] = {}  # By the path that the variable stands for.
    for access in (each for each in found if not each.statement.owner.module.is_test):
        name = words(access.variable)
        is_place = not _PLACE_WORDS.isdisjoint(name) and not _READ_BY_OTHERS.fullmatch(access.variable)
        paths = [text for text in access.values if is_place or ("/" in text and "://" not in text)]
        if is_place and not access.writes and access.variable in written and len(name) > 1:
            paths += [name[-2], f"{name[-2]}s"]  # RUN_OUTPUT_DIR stands for `output` or `outputs`.
        for path in filter(re.compile(r"\w\w").search, paths):
            handed.setdefault(posixpath.normpath(path), access)
    aware = {(access.statement.owner, access.variable) for access in found}
    for module in survey.project.scanned if handed else []:
        literals = {f"'{text}": access for text in texts(module.vocabulary) if (access := _handed_for(text, handed))}
        ignoring: dict[Access, list[Statement]] = {}
        for statement in module.using(*literals) if not module.is_test else []:
            literal = next(token for token in (*statement.tokens, *statement.hints) if token in literals)
            access, calls = literals[literal], called(statement.tokens)
            is_path = "/" in literal or "Div" in statement.tokens or any(map(_USES_A_PATH.fullmatch, calls))
            is_the_default = module is access.statement.owner.module and _feeds(statement, access.statement)
            if is_path and not is_the_default and (statement.owner, access.variable) not in aware:
                ignoring.setdefault(access, []).append(statement)
        for access, statements in ignoring.items():
            source = Place.of_statements([access.statement])
            message = f"A path is written out here that {access.variable} sets elsewhere"
            for places in by_function(statements):
                yield FIXED_PATH.at([*places, source], "medium", message, about=access.variable)


def _feeds(statement: Statement, other: Statement) -> bool:
    return statement.tokens[0] == "Assign" and statement.tokens[1][0] == "$" and statement.tokens[1] in other.tokens


def _handed_for(text: str, handed: dict[str, Access]) -> Access | None:
    if len(text) > 200 or " " in text or text.count("/") == len(text):
        return None
    parts = text.removeprefix("./").split("/")
    return next(filter(None, (handed.get("/".join(parts[:end])) for end in range(len(parts), 0, -1))), None)


def _cannot_import(survey: Survey, module: Module) -> Iterator[Candidate]:
    """`python folder/script.py` puts only that folder on the path."""
    graph, usage = survey.graph, survey.usage
    is_run_by_path = module.path.endswith(".py") and not module.path.endswith("__main__.py") and not module.is_test
    if not is_run_by_path or module not in graph.scripts or graph.root_is_package:
        return
    first_change = min((statement.line for statement in path_changes(module)), default=None)
    failing = [
        each
        for each in module.imports
        if not each.guarded
        and (first_change is None or (each.statement.line < first_change and each.statement.owner is module.top_level))
        and _is_out_of_reach(survey, module, each)
    ]
    if not failing:
        return
    dotted = re.escape(module.path.removesuffix(".py").removeprefix("src/").replace("/", "."))
    started_otherwise = re.compile(rf"PYTHONPATH|-m\s+(?:\w+\.)*{dotted}\b|\b{dotted}:\w")
    if not any(map(started_otherwise.search, usage.documents.values())):
        by_path = re.compile(rf"python[\d.]*\s+(?:-\w\s+)*(?:\./)?{re.escape(module.path)}")
        is_documented = any(map(by_path.search, usage.documents.values()))
        priority: Priority = "high" if is_documented else "low" if graph.in_package(module) else "medium"
        names = listing(list(dict.fromkeys(f"`{each.module}`" for each in failing)))
        places = [Place.of_statements([statement]) for statement in dict.fromkeys(each.statement for each in failing)]
        yield CANNOT_IMPORT.at(places, priority, f"`python {module.path}` cannot import {names}")


def _is_out_of_reach(survey: Survey, script: Module, found: Import) -> bool:
    if found.module.startswith("."):
        return True
    top, files = found.module.partition(".")[0], survey.project.files
    targets = survey.graph.targets(found, script)
    beside = posixpath.join(script.folder, top)
    if not targets or any(each.path.startswith((f"{beside}.", f"{beside}/")) for each in targets):
        return False
    # A folder with packaging metadata can be installed.
    home = f"/{targets[0].path}".rpartition(f"/{top}")[0].removesuffix("/src").lstrip("/")
    metadata = [posixpath.join(home, name) for name in ("setup.py", "setup.cfg", "pyproject.toml")]
    declared = re.search(r"\[(?:project|build-system|tool\.poetry)\]", survey.usage.documents.get(metadata[2], ""))
    is_above = f"{script.folder}/".startswith(f"{home}/".lstrip("/"))
    return is_above and not declared and metadata[0] not in files and not distribution_of(top)


def _scripts_as_libraries(survey: Survey) -> Iterator[Candidate]:
    graph = survey.graph
    users: dict[Module, dict[Statement, None]] = {}
    for module in survey.project.scanned:
        if not module.is_test and not module.path.endswith("__main__.py"):
            for found, target in graph.imported[module]:
                is_export = module.path.endswith("__init__.py") and target.path.startswith(module.folder)
                if target in graph.scripts and found.names != ("main",) and not is_export:
                    users.setdefault(target, {})[found.statement] = None
    for script, statements in users.items():
        work = graph.work_on_import(script)
        if survey.project.is_excluded(script.path) or not (work or has_main_guard(script)):
            continue
        own = work or script.using("'__main__")[0]
        takes_arguments = not {".parse_args", ".argv", "$argv"}.isdisjoint(script.vocabulary)
        is_notable = work or not graph.in_package(script)
        message = f"The script {script.path} is imported as a library" + (", which runs it" if work else "")
        places = [Place.of_statements([statement]) for statement in (own, *statements)]
        priority: Priority = "high" if work and takes_arguments else "medium" if is_notable else "low"
        yield AS_LIBRARY.at(places, priority, message)


def _loosened(module: Module) -> Iterator[Candidate]:
    for setting, effect in _LOOSENINGS.items():
        statements = [
            each
            for each in module.using(setting[0])
            if setting in pairwise(each.tokens) and re.search("load|pretrained|restore", " ".join(called(each.tokens)))
            if setting[0] != "=strict" or ".loads" not in each.tokens
        ]
        written = f"{setting[0][1:]}={setting[1][1:]}"
        priority: Priority = "low" if setting[0] == "=allow_pickle" else "medium"
        for places in by_function(statements):
            yield LOOSENED.at(places, priority, f"Loading with `{written}` {effect}", about=written)


def _dynamic(survey: Survey, module: Module) -> Iterator[Candidate]:
    def loads_a_file(statement: Statement) -> bool:
        calls = set(called(statement.tokens))
        return bool(calls & _LOADS_A_FILE) or ("exec" in calls and bool(calls & {"open", "read", "read_text"}))

    tokens = [f"{mark}{name}" for name in (*_LOADS_A_FILE, *_LOADS_A_NAME) for mark in "$."]
    statements = module.using(*tokens, "$exec")
    is_tool = survey.is_library or posixpath.basename(module.path) in ("setup.py", "conf.py")
    for places in by_function(filter(loads_a_file, statements)):
        message = "Code is loaded from a path, where no tool sees the dependency"
        yield DYNAMIC.at(places, "low" if is_tool else "medium", message, about="path")
    for places in by_function(each for each in statements if _LOADS_A_NAME.intersection(called(each.tokens))):
        yield DYNAMIC.at(places, "low", "A module is imported by a name in a string", about="name")


def _mutations(survey: Survey, module: Module) -> Iterator[Candidate]:
    if module.is_test:
        return
    own = set()
    for found, target in survey.graph.imported[module]:
        stem = posixpath.basename(import_path(target.path))
        names = zip(found.names or [found.module], found.bound, strict=True)
        own |= {f"${bound.partition('.')[0]}" for name, bound in names if name.rpartition(".")[2] == stem}
    # A module that was loaded by hand is the project's too.
    loads = module.using(".module_from_spec", "$module_from_spec", ".import_module")
    loaded = {each.tokens[1] for each in loads if each.tokens[0] == "Assign"}
    changed: dict[str, list[Statement]] = {}
    for statement in module.using(*own, *loaded, ".modules"):
        tokens = statement.tokens
        if tokens[:4] == ("Assign", "Subscript", ".modules", "$sys"):
            changed.setdefault("sys.modules", []).append(statement)
        elif len(tokens) > 3 and (tokens[1] == "$setattr" or (tokens[0] in ("Assign", "Add=") and tokens[1][0] == ".")):
            index = next(index for index in range(2, len(tokens)) if tokens[index][0] != ".")
            if tokens[index][0] == "$" and tokens[index] in (loaded if statement.shape[index] == LOCAL else own):
                changed.setdefault(tokens[index][1:], []).append(statement)
    for name, statements in changed.items():
        priority: Priority = "low" if name == "sys.modules" or survey.is_library else "medium"
        for places in by_function(statements):
            yield MUTATION.at(places, priority, f"`{name}` is changed from outside, for all who import it", about=name)


def _functions(survey: Survey) -> Iterator[Candidate]:
    dead = survey.usage.dead_modules
    for function in (each for each in survey.project.functions if not each.module.is_test and not each.is_special):
        if function.outer is None and not function.decorators and (target := forwarded_to(function)):
            message = f"`{function.name}` only passes its arguments on to `{target}`"
            yield FORWARDING.at([Place.of_function(function)], "low", message)
        if function.module not in dead and _may_be_unused(survey, function) and survey.usage.is_unreferenced(function):
            is_notable = function.is_global and (function.is_private or function.size >= _NOTABLE_UNUSED)
            is_notable = is_notable and survey.is_unused(function) and not survey.copies_of(function)
            message = f"Nothing refers to `{function.qualified}`"
            yield UNREFERENCED.at([Place.of_function(function)], "medium" if is_notable else "low", message)


def _may_be_unused(survey: Survey, function: Function) -> bool:
    """A decorator may register it, and a base class that we cannot see may call a method."""
    if function.decorators or function.outer or _CONVENTIONAL_NAME.fullmatch(function.name):
        return False
    if function.class_name:
        return function.is_private and not function.module.classes[function.class_name]
    return function.is_private or not (survey.settings.public_api and survey.usage.is_public(function.module))


def _same_names(survey: Survey) -> Iterator[Candidate]:
    for name, namesakes in survey.project.by_name.items():
        if len(namesakes) < 2 or _CONVENTIONAL_NAME.fullmatch(name):
            continue
        functions = [each for each in namesakes if each.is_global and each.body and not each.module.is_test]
        if len({each.module for each in functions}) < 2 or all(
            survey.are_copies(functions[0], each) for each in functions
        ):
            continue
        is_notable = len(functions) <= _MOST_NAMESAKES and _have_drifted(survey, functions)
        places = list(map(Place.of_function, functions))
        is_same = all(sorted(each.shape) == sorted(functions[0].shape) for each in functions)
        message = f"{named(functions)} in different files {'are the same' if is_same else 'differ'}"
        notes = survey.notes_on_use(functions)
        yield SAME_NAME.at(places, "medium" if is_notable else "low", message, notes=notes)


def _have_drifted(survey: Survey, functions: list[Function]) -> bool:
    """Too far apart to be duplicates, and too close to be a coincidence."""
    bags = {each: features(each) for each in functions if substance(each) >= survey.settings.min_tokens}
    unused = set(filter(survey.is_unused, bags))
    return any(
        first.module is not second.module
        and not survey.are_copies(first, second)
        and likeness(bags[first], bags[second]) >= (_RELATED_TO_UNUSED if {first, second} & unused else _RELATED)
        for first, second in combinations(bags, 2)
    )
