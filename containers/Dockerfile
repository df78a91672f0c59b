# The base image. `mlaudit doctor --build-base` builds it; make-base.sh does without a registry.
FROM docker.io/library/debian:bookworm-slim@sha256:abd67ffcfa541b485a3dff59865ab629aa048a6c613e639d36e7456b0b229241 AS system
COPY packages.txt build-packages.txt /tmp/lists/
RUN apt-get update \
    && cat /tmp/lists/*.txt | xargs apt-get install --yes --no-install-recommends \
    && rm -r /tmp/lists /var/lib/apt/lists/*

# Debian's own Python is 3.11. mlaudit looks for the others in /opt/python.
FROM system AS pythons
COPY uv.txt /tmp/
RUN apt-get update \
    && apt-get install --yes --no-install-recommends python3-pip \
    && pip install --require-hashes --only-binary :all: --target /tmp/uv -r /tmp/uv.txt
RUN /tmp/uv/bin/uv python install --no-bin --compile-bytecode --install-dir /opt/python 3.8 3.9 3.10 3.12 3.13 3.14

FROM system
COPY --from=pythons /opt/python /opt/python
