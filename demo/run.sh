#!/usr/bin/env bash
# Usage: run.sh STAGE
# Starts a throwaway cluster with the sample database, prunes QUESTION, and removes the cluster.
set -euo pipefail
question=${QUESTION:-Which customers in Lisbon bought lavender?}
repository=$(dirname "$(realpath "$0")")/..

root=$(mktemp -d /tmp/grasp-demo.XXXXXX)
bin=$root$("${PG_CONFIG:-pg_config}" --bindir)

# PostgreSQL refuses to run as root.
as_server() {
    if ((EUID == 0)); then
        setpriv --reuid nobody --regid "$(id -g nobody)" --clear-groups env --chdir "$root" "$@"
    else
        "$@"
    fi
}

clean_up() {
    [[ ! -e $root/data/postmaster.pid ]] || as_server "$bin/pg_ctl" stop --silent --pgdata "$root/data"
    rm -rf "$root"
}
trap clean_up EXIT

"$repository/scripts/private-postgres.sh" "$1" "$root"
((EUID != 0)) || chown nobody "$root"

# The user's libpq settings must not lead anywhere else.
unset "${!PG@}"
export PGHOST=$root PGUSER=postgres LC_ALL=C.UTF-8
as_server "$bin/initdb" --no-sync --auth trust --username postgres "$root/data" >/dev/null
as_server "$bin/pg_ctl" start --silent --pgdata "$root/data" --log "$root/server.log" \
    --options "-c listen_addresses= -c unix_socket_directories=$root"
"$bin/psql" -X -q -v ON_ERROR_STOP=1 -v question="$question" \
    -f "$repository/demo/sample.sql" -f "$repository/demo/demo.sql"
