# PostgreSQL with PostGIS and grasp:  docker build --build-arg PG_MAJOR=17 --tag grasp .
ARG PG_MAJOR=18

FROM postgres:${PG_MAJOR}-bookworm AS build
WORKDIR /grasp
COPY Cargo.toml ./
COPY scripts/dependencies.sh scripts/
ENV PG_CONFIG=/usr/lib/postgresql/${PG_MAJOR}/bin/pg_config
RUN scripts/dependencies.sh build
COPY . .
RUN make package

FROM postgres:${PG_MAJOR}-bookworm
# Debian keeps only the current version of a package, so a pinned one would soon fail to install.
# hadolint ignore=DL3008
RUN --mount=from=build,source=/grasp/dist,target=/tmp/dist \
    apt-get update \
    && apt-get install --yes --no-install-recommends \
        ca-certificates "postgresql-${PG_MAJOR}-postgis-3" /tmp/dist/*.deb \
    && rm -rf /var/lib/apt/lists/*
