#!/usr/bin/env bash
# Usage: private-postgres.sh STAGE ROOT
# Makes a copy of PG_CONFIG's PostgreSQL under ROOT, mostly of links, with the staged grasp installed.
# PostgreSQL finds its files relative to its programs, so the copy behaves as a real install does.
set -euo pipefail
umask 022
stage=$1 root=$2
pg_config=${PG_CONFIG:-pg_config}
bin=$("$pg_config" --bindir)
lib=$("$pg_config" --pkglibdir)
share=$("$pg_config" --sharedir)

link_entries() {
    mkdir -p "$root$1"
    find "$1/" -mindepth 1 -maxdepth 1 ! -name 'grasp*' ! -name extension -exec ln -sf -t "$root$1" {} +
}

link_entries "$bin"
link_entries "$lib"
link_entries "$share"
link_entries "$share/extension"
# These follow a link to find their neighbours, which would lead them out of the copy.
cp --remove-destination "$bin"/{postgres,initdb,pg_ctl,pg_upgrade} "$root$bin"

# conda's server keeps to its built-in paths. conda pads them so that they can be rewritten, as here.
if [[ -d $bin/../conda-meta ]]; then
    for folder in "$lib" "$share"; do
        ROOT=$root FOLDER=$folder perl -0777 -i -pe \
            '$room = length $ENV{ROOT}; s/\Q$ENV{FOLDER}\E\0{$room}(?=\0)/$ENV{ROOT}$ENV{FOLDER}/g' "$root$bin/postgres"
    done
fi

DESTDIR=$root COMMAND_DIR='' "$stage/install.sh"
