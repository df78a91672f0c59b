"""Tries a sandbox's guarantees, so that only those seen to hold are attested."""

import os
import secrets
import tempfile
from pathlib import Path

from auditor.errors import AuditError
from auditor.files import read_text, remove_tree
from auditor.sandbox.interface import Job, Limits, Mount, Sandbox

# A back end that cannot show these is not used.
ESSENTIAL = ("no-network", "no-host-files", "clean-environment", "read-only-mounts", "no-capabilities")

# Only what every shell has built in, since a Nix environment may hold little else.
_GUARANTEES = r"""
interfaces=
while read -r name rest; do case $name in *:*) interfaces="$interfaces${name%%:*} ";; esac; done </proc/net/dev
routes=0
while read -r name rest; do case $name in Iface|lo) ;; *) routes=1;; esac; done </proc/net/route
case " $interfaces" in *" lo "*) [ $routes = 0 ] && echo no-network;; esac
[ -e "$1" ] || echo no-host-files
(: >/mlaudit/selftest/written) 2>/dev/null || echo read-only-mounts
while read -r name value rest; do
    case $name$value in
        CapEff:0000000000000000) echo no-capabilities;;
        NoNewPrivs:1) echo no-new-privileges;;
        Uid:0) ;;
        Uid:*) echo non-root;;
    esac
done </proc/self/status
while read -r device point type options rest; do
    [ "$point" = / ] && root=$options
done </proc/self/mounts
case $root in ro|ro,*) echo read-only-root;; esac
[ $$ = 1 ] || [ "$PPID" = 1 ] && echo own-processes
eval "[ -z \"\${$2}\" ]" && echo clean-environment
:
"""


def confirmed_guarantees(sandbox: Sandbox, scratch: Path) -> list[str]:
    """Raises AuditError unless the sandbox starts and the essential guarantees hold."""
    folder = Path(tempfile.mkdtemp(prefix="selftest-", dir=scratch))
    variable = f"MLAUDIT_SELFTEST_{secrets.token_hex(4)}"
    os.environ[variable] = "must not be seen"
    try:
        (folder / "shown").mkdir()
        job = Job(
            ["/bin/sh", "-c", _GUARANTEES, "sh", str(folder.absolute()), variable],
            folder / "stdout",
            folder / "stderr",
            cwd="/",
            mounts=[Mount(folder / "shown", "/mlaudit/selftest")],
            limits=Limits(seconds=60),
        )
        sandbox.run(job)
        confirmed = sorted((read_text(folder, "stdout") or "").split())
    finally:
        del os.environ[variable]
        remove_tree(folder)
    if missing := [name for name in ESSENTIAL if name not in confirmed]:
        raise AuditError(f"its self-test could not confirm {', '.join(missing)}")
    return confirmed
