"""From a repository's declarations to an environment that jobs can run in."""

from dataclasses import dataclass, replace

from auditor.environment import evidence, replay, sbom
from auditor.environment.builder import Builder, BuildFailed
from auditor.environment.cache import Cache
from auditor.environment.forgotten import with_forgotten
from auditor.environment.interface import PROJECT_LAYER, TOOLS_LAYER, BuiltEnvironment, Runtime
from auditor.environment.lock import Pin, format_lock
from auditor.environment.places import wanted_by, with_named_sources
from auditor.environment.plan import Planner
from auditor.environment.project import ProjectLayer, install_projects
from auditor.environment.pythons import choose_pythons, commit_day, notebook_era
from auditor.environment.request import EnvironmentRequest, LockedEnvironment
from auditor.environment.search import Search
from auditor.environment.settings import IndexSettings, read_settings
from auditor.environment.tools import install_tools
from auditor.environment.workshop import Workshop
from auditor.errors import AuditError
from auditor.files import sha256_bytes
from auditor.locations import cache_dir
from auditor.records.environment import DeclaredRequirement, EnvironmentReport
from auditor.redact import Redactor
from auditor.repo.requirements.discover import read_declarations
from auditor.repo.requirements.interface import Declarations, Need
from auditor.sandbox.interface import Interpreter, Mount, Sandbox
from auditor.wording import listing

__all__ = ["EnvironmentRequest", "LockedEnvironment", "build_environment"]


@dataclass(frozen=True)
class _Settled:
    """What is to be installed, and the report as far as that tells it."""

    builder: Builder
    report: EnvironmentReport
    pins: list[Pin] | None
    project: ProjectLayer


def build_environment(request: EnvironmentRequest, sandbox: Sandbox) -> BuiltEnvironment:
    """A defect of the repository is a problem in the report. Trouble on our side raises AuditError."""
    request.scratch.mkdir(parents=True, exist_ok=True)
    root = request.scratch / "cache" if request.cold else cache_dir()
    # Without isolation nothing keeps audited code out of the cache, so such audits have one apart.
    cache = Cache(root / ("packages" if sandbox.isolation().isolated else "packages-unisolated"))
    request.redactor.hide(str(root), "[cache]")
    declared = read_declarations(request.source, request.requirement_files)
    try:
        if request.replay:
            settled = _replayed(request, request.replay, sandbox, cache, declared)
        else:
            settled = _planned(request, sandbox, cache, declared)
        return _installed(request, sandbox, settled)
    except BuildFailed as failure:
        raise AuditError(request.redactor(f"{failure.package} no longer builds: {failure}")) from failure
    except AuditError as error:
        error.args = (request.redactor(str(error)),)
        raise
    except OSError as error:
        raise AuditError(f"cannot build the environment: {error}") from error


def _workshop(request: EnvironmentRequest, sandbox: Sandbox, cache: Cache, settings: IndexSettings) -> Workshop:
    settings.teach(request.redactor)
    network, progress = request.allow_build_network, request.progress
    return Workshop(cache, settings, sandbox, request.scratch, build_network=network, progress=progress)


def _planned(request: EnvironmentRequest, sandbox: Sandbox, cache: Cache, declared: Declarations) -> _Settled:
    settings, unserved = with_named_sources(read_settings(), declared, request.allow_repo_index)
    shop = _workshop(request, sandbox, cache, settings)
    as_of, notebook_minor = commit_day(request.commit_date), None
    if not any(entry.pinned for entry in (*declared.entries, *declared.constraints)):
        notebook_minor, as_of = notebook_era(declared.notebook_pythons, as_of)
    choice = choose_pythons(sandbox.interpreters(), request.python, declared.pythons, as_of, notebook_minor)
    builder = Builder(shop, choice.candidates[0], as_of)
    wanted = wanted_by(declared, request.source, builder, request.allow_repo_index)
    project, planner = ProjectLayer(request.source), Planner(Search(shop, choice, as_of), unserved)
    for _ in range(2):
        plan = planner.plan(wanted)
        if plan.python != builder.interpreter.identity or not project.layer:
            interpreter = next(each for each in choice.candidates if each.identity == plan.python)
            builder = replace(builder, interpreter=interpreter)
            if plan.pins is not None:
                project = install_projects(declared.projects, request.source, builder, plan.pins)
        known = {entry.name for entry in wanted.entries}
        if not (learned := [entry for entry in project.unmet if entry.name not in known]):
            break
        # Only building the project showed these. Where it is all that is declared, they are the declaration.
        learned = [replace(e, need=Need.DECLARED) if e.site.file in declared.files[:1] else e for e in learned]
        wanted = replace(wanted, entries=(*wanted.entries, *learned))

    plan, added = with_forgotten(plan, wanted, planner, request.imported)
    problems, repairs = [*plan.problems, *project.problems], [*plan.repairs, *project.repairs]
    if choice.stand_in:
        repairs.insert(0, f"used Python {builder.interpreter.version}, since {choice.requested} is not available")
    if added:
        repairs.append(f"added {listing(added)}, which the workflows import and no requirement brings")
    locked = {entry.name for entry in wanted.constraints if entry.pinned}
    report = EnvironmentReport(
        status="failed" if plan.pins is None else "repaired" if repairs else "installed",
        isolation=sandbox.isolation(),
        python_requested=choice.requested,
        declared_files=declared.files,
        declared=[
            DeclaredRequirement(
                name=entry.name,
                requirement=str(entry.requirement),
                pinned=entry.name in locked or any(other.pinned for other in wanted.named(entry.name)),
                site=entry.site,
            )
            for entry in wanted.entries
            if entry.need in (Need.DECLARED, Need.TRANSLATED)
        ],
        problems=problems,
        repairs=repairs,
        inferred=sorted([*added, *(entry.name for entry in wanted.entries if entry.need is Need.INFERRED)]),
        added=added,
        resolved_as_of=plan.as_of and plan.as_of.isoformat(),
    )
    return _Settled(builder, report, plan.pins, project)


def _replayed(
    request: EnvironmentRequest,
    locked: LockedEnvironment,
    sandbox: Sandbox,
    cache: Cache,
    declared: Declarations,
) -> _Settled:
    interpreter, pins = replay.replay_interpreter(locked, sandbox.interpreters()), replay.locked_pins(locked)
    settings = IndexSettings()
    if locked.vendored is None:
        settings = with_named_sources(read_settings(), declared, request.allow_repo_index)[0]
    online = Builder(_workshop(request, sandbox, cache, settings), interpreter, None)
    folder = online.shop.jobs.new_folder("archives")
    replay.gather(
        locked,
        online.shop.store,
        online.shop.index,
        folder,
        lambda: wanted_by(declared, request.source, online, request.allow_repo_index),
    )
    shop = _workshop(request, sandbox, cache, IndexSettings(find_links=(folder.as_uri(),)))
    builder = Builder(shop, interpreter, None)
    pins = [pin.model_copy(update={"url": (folder / pin.filename).as_uri()}) for pin in pins]
    projects = [project for project in declared.projects if (project.folder or ".") in locked.report.projects]
    project = install_projects([replace(each, documented=True) for each in projects], request.source, builder, pins)
    if project.repairs:
        raise AuditError("; ".join([problem.message for problem in project.problems] or project.repairs))
    return _Settled(builder, locked.report, pins, project)


def _installed(request: EnvironmentRequest, sandbox: Sandbox, settled: _Settled) -> BuiltEnvironment:
    builder, pins, project, redactor = settled.builder, settled.pins, settled.project, request.redactor
    shop, interpreter = builder.shop, builder.interpreter
    _hide_interpreter(interpreter, redactor)
    files = evidence.declared_copies(request.source, settled.report.declared_files, redactor)
    if pins is None:
        return BuiltEnvironment(_redacted(settled.report, redactor), None, files=files)

    venv = shop.installer.environment(interpreter, builder.wheels(pins))
    tools, tools_problem = install_tools(request.tools, builder, pins)
    inspection = evidence.inspect(venv, interpreter, shop.cache, shop.jobs)
    sandbox, venv_mounts = sandbox.with_environment(venv, venv.name)
    project_mounts = [Mount(project.layer, PROJECT_LAYER)] if project.layer else []
    runtime = Runtime(
        sandbox,
        project.tree,
        [*interpreter.mounts, *venv_mounts, *project_mounts],
        [Mount(tools, TOOLS_LAYER)] if tools else [],
    )

    lock, packages = format_lock(pins).encode(), inspection.packages(pins)
    used = sorted(shop.used.values(), key=lambda pin: pin.filename)
    shop.store.fetch(used)
    report = _redacted(settled.report, redactor).model_copy(
        update={
            "isolation": sandbox.isolation(),
            "python_version": interpreter.version,
            "packages": packages,
            "lock_sha256": sha256_bytes(lock),
            "projects": project.folders,
            "archives": [pin.archive() for pin in used],
        }
    )
    requested = {requirement.name for requirement in report.declared} | set(report.inferred)
    files |= {"requirements.txt": lock, **evidence.installed_files(inspection, interpreter, pins, requested)}
    system = sandbox.system_packages()
    bom = sbom.complete(inspection.sbom.encode(), request.project_name, interpreter.version, packages, system)
    archives = [shop.store.checked(pin) for pin in used] if request.keep_archives else []
    return BuiltEnvironment(report, runtime, bom, files, archives, tools_problem and redactor(tools_problem))


def _hide_interpreter(interpreter: Interpreter, redactor: Redactor) -> None:
    for mount in interpreter.mounts:
        if str(mount.source) == mount.target:
            redactor.hide(mount.target, "[python]")


def _redacted(report: EnvironmentReport, redactor: Redactor) -> EnvironmentReport:
    """Problems and repairs quote uv and build scripts, which know the operator's paths and indexes."""
    problems = [problem.model_copy(update={"message": redactor(problem.message)}) for problem in report.problems]
    return report.model_copy(update={"problems": problems, "repairs": list(map(redactor, report.repairs))})
