"""What a job needs to use the network, once the operator has allowed it."""

import os
from pathlib import Path

from auditor.sandbox.interface import Mount

_CERTIFICATES = "/etc/ssl/certs/ca-certificates.crt"
_CERTIFICATE_VARIABLES = (
    "SSL_CERT_FILE",
    "REQUESTS_CA_BUNDLE",
    "CURL_CA_BUNDLE",
    "PIP_CERT",
    "GIT_SSL_CAINFO",
)
_SYSTEM_CERTIFICATES = (_CERTIFICATES, "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/cert.pem")
_PROXY_VARIABLES = ("http_proxy", "https_proxy", "all_proxy", "no_proxy")


def network_access(folder: Path, hostname: str) -> tuple[list[Mount], dict[str, str]]:
    """Name resolution, trusted certificates and proxy settings, as the operator has them."""
    env = {name: value for name, value in os.environ.items() if name.lower() in _PROXY_VARIABLES}
    mounts = []
    if os.path.isfile("/etc/resolv.conf"):
        mounts.append(Mount(Path("/etc/resolv.conf"), "/etc/resolv.conf"))
    if os.path.isfile("/etc/hosts"):
        hosts = folder / "network-hosts"
        hosts.write_bytes(Path("/etc/hosts").read_bytes() + f"\n127.0.0.1 {hostname}\n".encode())
        mounts.append(Mount(hosts, "/etc/hosts"))
    chosen = [os.environ.get(name, "") for name in _CERTIFICATE_VARIABLES]
    if bundle := next(filter(os.path.isfile, [*chosen, *_SYSTEM_CERTIFICATES]), None):
        mounts.append(Mount(Path(bundle), _CERTIFICATES))
        env |= dict.fromkeys(_CERTIFICATE_VARIABLES, _CERTIFICATES)
    return mounts, env
