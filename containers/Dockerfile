# The base image, for machines that reach a registry:  docker build -t mlaudit-base:bookworm containers
# make-base.sh installs the same packages without one.
FROM debian:bookworm-slim
COPY packages.txt build-packages.txt /tmp/lists/
RUN apt-get update \
    && cat /tmp/lists/*.txt | xargs apt-get install --yes --no-install-recommends \
    && rm -r /tmp/lists /var/lib/apt/lists/*
