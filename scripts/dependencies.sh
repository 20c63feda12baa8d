#!/usr/bin/env bash
# Usage: dependencies.sh build|test|lint|package|bench
# Installs the Debian packages for whatever that job needs and this machine lacks. Does nothing otherwise.
set -euo pipefail
pg_config=${PG_CONFIG:-pg_config}
missing=()

# need PACKAGES CHECK...
need() {
    local packages
    read -ra packages <<<"$1"
    "${@:2}" >/dev/null 2>&1 || missing+=("${packages[@]}")
}

rust_is_recent() {
    local wanted found
    wanted=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' Cargo.toml)
    found=$(cargo --version | cut -d ' ' -f 2) && printf '%s\n' "$wanted" "$found" | sort --version-sort --check
}

has_libclang() {
    [[ -n ${LIBCLANG_PATH:-} ]] || compgen -G '/usr/lib/llvm-*/lib/libclang.so' || compgen -G '/usr/lib*/libclang.so*'
}

# 15 is Debian 12's own.
major=$("$pg_config" --version 2>/dev/null | sed -E 's/[^0-9]*([0-9]+).*/\1/') || major=15
pg_has() { test -e "$("$pg_config" "$1")/$2"; }

# conda-forge's PostgreSQL 18 includes a header that glibc has dropped. Pointing the compiler at a
# stand-in elsewhere would make cargo rebuild every C dependency.
mend_conda_headers() {
    local headers
    headers=$("$pg_config" --includedir-server 2>/dev/null) || return 0
    if [[ -d $headers/../../conda-meta && ! -e $headers/xlocale.h ]] && grep -qs '<xlocale.h>' "$headers/c.h"; then
        echo "Adding $headers/xlocale.h"
        echo '#include <locale.h>' >"$headers/xlocale.h"
    fi
}

case $1 in
build)
    mend_conda_headers
    if command -v rustup >/dev/null && ! rust_is_recent 2>/dev/null; then
        echo "grasp needs a newer Rust than rustup's default. Run: rustup update stable" >&2
        exit 1
    fi
    # Debian's "web" packages are its current Rust; the plain ones are too old.
    need "cargo-web rustc-web rustfmt-web" rust_is_recent
    need build-essential sh -c "cc --version && make --version"
    need libclang-dev has_libclang
    need "python3-pip python3-venv ca-certificates" python3 -c 'import pip, ensurepip'
    need "postgresql-$major" pg_has --bindir initdb
    need "postgresql-server-dev-$major" pg_has --includedir-server postgres.h
    ;;
test)
    need "postgresql-$major-postgis-3" pg_has --sharedir extension/postgis.control
    need npm command -v npm
    need openssl command -v openssl
    need pgbouncer env PATH="$PATH:/usr/sbin" pgbouncer --version
    ;;
lint)
    need rustfmt-web cargo fmt --version
    need rust-web-clippy cargo clippy --version
    need shellcheck command -v shellcheck
    ;;
package)
    need dpkg-dev command -v dpkg-shlibdeps
    ;;
bench)
    need qemu-user command -v qemu-x86_64
    ;;
esac

((${#missing[@]})) || exit 0
if ! command -v apt-get >/dev/null; then
    echo "Install your system's equivalent of these Debian packages: ${missing[*]}" >&2
    exit 1
fi
echo "Installing ${missing[*]}"
as_root=(env DEBIAN_FRONTEND=noninteractive)
((EUID == 0)) || as_root=(sudo "${as_root[@]}")
# One unreachable source should not stop us; a package that is really absent fails below.
"${as_root[@]}" apt-get update -qq || true
"${as_root[@]}" apt-get install -qq --yes --no-install-recommends "${missing[@]}"
