"""A private Sigstore instance on loopback: an OIDC provider, a certificate authority, a log and a timestamper."""

import base64
import contextlib
import hashlib
import json
import struct
import subprocess
import threading
import time
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

import jwt
from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat, PublicFormat

from tests.programs import program

ISSUER = "https://login.example.org"
PERSON = "release@example.org"
WORKFLOW = "https://ci.example.org/acme/model/audit.yml@refs/heads/main"

_ISSUER_EXTENSION = x509.ObjectIdentifier("1.3.6.1.4.1.57264.1.1")
_SCT_EXTENSION = x509.ObjectIdentifier("1.3.6.1.4.1.11129.2.4.2")
_AUTHORITY = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "Test authority")])
_ALWAYS = {"start": "2020-01-01T00:00:00Z"}


def token_for(subject):
    now = int(time.time())
    claims = {"iss": ISSUER, "sub": subject, "aud": "sigstore", "iat": now, "exp": now + 3600}
    return jwt.encode(claims, "only the authority would check this signature")


def _base64(data):
    return base64.b64encode(data).decode()


def _sha256(data):
    return hashlib.sha256(data).digest()


def _canonical(value):
    return json.dumps(value, sort_keys=True, separators=(",", ":")).encode()


def _sized(data, width=2):
    return len(data).to_bytes(width) + data


class _Key:
    def __init__(self):
        self.private = ec.generate_private_key(ec.SECP256R1())
        self.der = self.private.public_key().public_bytes(Encoding.DER, PublicFormat.SubjectPublicKeyInfo)
        self.id = _sha256(self.der)

    def sign(self, message):
        return self.private.sign(message, ec.ECDSA(hashes.SHA256()))

    def as_log(self, url):
        key = {"rawBytes": _base64(self.der), "keyDetails": "PKIX_ECDSA_P256_SHA_256", "validFor": _ALWAYS}
        return {"baseUrl": url, "hashAlgorithm": "SHA2_256", "publicKey": key, "logId": {"keyId": _base64(self.id)}}


class Authority:
    def __init__(self):
        self.key, self.certificate_log = _Key(), _Key()
        constraints = x509.BasicConstraints(ca=True, path_length=None)
        draft = self._draft(_AUTHORITY, self.key.private.public_key()).add_extension(constraints, critical=True)
        self.root = self._signed(draft)

    def issue(self, subject, public_key):
        name = x509.UniformResourceIdentifier(subject) if "://" in subject else x509.RFC822Name(subject)
        draft = self._draft(x509.Name([]), public_key).add_extension(x509.SubjectAlternativeName([name]), critical=True)
        for extension in (
            x509.ExtendedKeyUsage([x509.ExtendedKeyUsageOID.CODE_SIGNING]),
            x509.AuthorityKeyIdentifier.from_issuer_public_key(self.key.private.public_key()),
            x509.UnrecognizedExtension(_ISSUER_EXTENSION, ISSUER.encode()),
        ):
            draft = draft.add_extension(extension, critical=False)
        timestamps = x509.UnrecognizedExtension(_SCT_EXTENSION, self._timestamps(self._signed(draft)))
        return self._signed(draft.add_extension(timestamps, critical=False))

    def _timestamps(self, precertificate):
        """RFC 6962, sections 3.2 and 3.3, as an ASN.1 octet string."""
        when, no_extensions = struct.pack("!Q", int(time.time()) * 1000), _sized(b"")
        entry = b"\0\1" + self.key.id + _sized(precertificate.tbs_certificate_bytes, 3)
        signature = self.certificate_log.sign(b"\0\0" + when + entry + no_extensions)
        timestamp = b"\0" + self.certificate_log.id + when + no_extensions + b"\4\3" + _sized(signature)
        return b"\4" + _sized(_sized(_sized(timestamp)), 1)

    def _draft(self, subject, public_key):
        now, is_root = datetime.now(UTC), subject == _AUTHORITY
        unused = ("content_commitment", "key_encipherment", "data_encipherment", "key_agreement")
        usage = x509.KeyUsage(
            digital_signature=not is_root,
            key_cert_sign=is_root,
            crl_sign=is_root,
            **dict.fromkeys((*unused, "encipher_only", "decipher_only"), False),
        )
        period = (now - timedelta(minutes=5), now + timedelta(days=1))
        return (
            x509.CertificateBuilder(_AUTHORITY, subject, public_key, x509.random_serial_number(), *period)
            .add_extension(usage, critical=True)
            .add_extension(x509.SubjectKeyIdentifier.from_public_key(public_key), critical=False)
        )

    def _signed(self, draft):
        return draft.sign(self.key.private, hashes.SHA256())


class Timestamper:
    """An RFC 3161 authority: OpenSSL's, with a certificate from `authority`."""

    def __init__(self, authority, folder):
        key, self._folder = _Key().private, folder
        name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "Test timestamper")])
        usage = x509.ExtendedKeyUsage([x509.ExtendedKeyUsageOID.TIME_STAMPING])
        certificate = authority._signed(authority._draft(name, key.public_key()).add_extension(usage, critical=True))
        self.chain = [{"rawBytes": _base64(each.public_bytes(Encoding.DER))} for each in (certificate, authority.root)]
        private = key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())
        (folder / "tsa.pem").write_bytes(private + certificate.public_bytes(Encoding.PEM))
        (folder / "serial").write_text("01")
        (folder / "tsa.cnf").write_text(
            "[own]\nserial=serial\nsigner_cert=tsa.pem\nsigner_key=tsa.pem\nsigner_digest=sha256\n"
            "default_policy=1.2.3.4\ndigests=sha256\ness_cert_id_alg=sha256\n"
        )

    def stamp(self, query):
        (self._folder / "query").write_bytes(query)
        command = [program("openssl"), "ts", "-reply", "-config", "tsa.cnf", "-section", "own", "-queryfile", "query"]
        return subprocess.run(command, cwd=self._folder, capture_output=True, check=True).stdout


class Log:
    """Rekor's first API. Each entry is proved in a tree of itself and one leaf before it."""

    def __init__(self):
        self.key, self.envelopes = _Key(), []

    def append(self, proposed):
        envelope = json.loads(proposed["envelope"])
        self.envelopes.append(envelope)
        hashed = {"envelopeHash": proposed["envelope"].encode(), "payloadHash": base64.b64decode(envelope["payload"])}
        spec = {name: {"algorithm": "sha256", "value": _sha256(data).hex()} for name, data in hashed.items()}
        spec["signatures"] = [{"signature": envelope["signatures"][0]["sig"], "verifier": proposed["verifiers"][0]}]
        body = _canonical({"apiVersion": "0.0.1", "kind": "dsse", "spec": spec})
        entry = {"body": _base64(body), "integratedTime": int(time.time()), "logID": self.key.id.hex(), "logIndex": 1}
        before, leaf = _sha256(b"\0"), _sha256(b"\0" + body)
        root = _sha256(b"\1" + before + leaf)
        head = f"127.0.0.1 - 1\n2\n{_base64(root)}\n"
        checkpoint = f"{head}\n— 127.0.0.1 {_base64(self.key.id[:4] + self.key.sign(head.encode()))}\n"
        proof = {"logIndex": 1, "treeSize": 2, "rootHash": root.hex(), "hashes": [before.hex()]}
        verification = {
            "signedEntryTimestamp": _base64(self.key.sign(_canonical(entry))),
            "inclusionProof": proof | {"checkpoint": checkpoint},
        }
        return {leaf.hex(): entry | {"verification": verification}}


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        url, address = self.server.url, urlsplit(self.path)
        if address.path == "/.well-known/openid-configuration":
            self._answer({"authorization_endpoint": f"{url}/login", "token_endpoint": f"{url}/token"})
        elif address.path == "/login":
            query = dict(parse_qsl(address.query))
            back = f"{query['redirect_uri']}?{urlencode({'code': 'granted', 'state': query['state']})}"
            self._answer({}, 302, Location=back)
        else:  # As GitHub Actions gives a job its token.
            self._answer({"value": token_for(WORKFLOW)})

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        if self.path == "/token":
            self._answer({"access_token": token_for(PERSON)})
        elif self.path == "/timestamp":
            self._answer(self.server.timestamper.stamp(body))
        elif self.path == "/api/v2/signingCert":
            token = self.headers["Authorization"].removeprefix("Bearer ")
            subject = jwt.decode(token, options={"verify_signature": False})["sub"]
            request = x509.load_pem_x509_csr(base64.b64decode(json.loads(body)["certificateSigningRequest"]))
            chain = (self.server.authority.issue(subject, request.public_key()), self.server.authority.root)
            certificates = [certificate.public_bytes(Encoding.PEM).decode() for certificate in chain]
            self._answer({"signedCertificateEmbeddedSct": {"chain": {"certificates": certificates}}}, 201)
        else:
            self._answer(self.server.log.append(json.loads(body)["spec"]["proposedContent"]), 201)

    def _answer(self, value, status=200, **headers):
        body = value if isinstance(value, bytes) else json.dumps(value).encode()
        self.send_response(status)
        for name, text in {"Content-Length": str(len(body)), "Content-Type": "application/json", **headers}.items():
            self.send_header(name, text)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass


class Instance(HTTPServer):
    def __init__(self, folder, timestamps=False):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url, self.authority, self.log = f"http://127.0.0.1:{self.server_port}", Authority(), Log()
        self.trusted_root, self.config = folder / "trusted_root.json", folder / "trust_config.json"
        authority = {
            "subject": {"organization": "Tests", "commonName": "Test authority"},
            "uri": self.url,
            "certChain": {"certificates": [{"rawBytes": _base64(self.authority.root.public_bytes(Encoding.DER))}]},
            "validFor": _ALWAYS,
        }
        root = {
            "mediaType": "application/vnd.dev.sigstore.trustedroot+json;version=0.1",
            "certificateAuthorities": [authority],
            "ctlogs": [self.authority.certificate_log.as_log(self.url)],
            "tlogs": [self.log.key.as_log(self.url)],
            "timestampAuthorities": [],
        }
        here = [{"url": self.url, "majorApiVersion": 1, "validFor": _ALWAYS, "operator": "tests"}]
        signing = {
            "mediaType": "application/vnd.dev.sigstore.signingconfig.v0.2+json",
            **dict.fromkeys(("caUrls", "oidcUrls", "rekorTlogUrls"), here),
            **{name: {"selector": "ANY"} for name in ("rekorTlogConfig", "tsaConfig")},
            "tsaUrls": [],
        }
        if timestamps:
            self.timestamper = Timestamper(self.authority, folder)
            root["timestampAuthorities"] = [authority | {"certChain": {"certificates": self.timestamper.chain}}]
            signing["tsaUrls"] = [here[0] | {"url": f"{self.url}/timestamp"}]
        media_type = "application/vnd.dev.sigstore.clienttrustconfig.v0.1+json"
        self.trusted_root.write_text(json.dumps(root))
        self.config.write_text(json.dumps({"mediaType": media_type, "trustedRoot": root, "signingConfig": signing}))


@contextlib.contextmanager
def running(folder, timestamps=False):
    with Instance(folder, timestamps) as instance:
        thread = threading.Thread(target=instance.serve_forever, kwargs={"poll_interval": 0.02})
        thread.start()
        try:
            yield instance
        finally:
            instance.shutdown()
            thread.join()
