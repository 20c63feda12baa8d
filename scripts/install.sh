#!/usr/bin/env bash
# Usage: install.sh [--uninstall]
# Installs the files beside this script for one PostgreSQL. It is safe while the server runs.
#   PG_CONFIG    that PostgreSQL's pg_config; default: the one on PATH
#                (or set PG_MAJOR, BINDIR, PKGLIBDIR and SHAREDIR)
#   DESTDIR      a root to install under
#   COMMAND_DIR  where to link the grasp command; default /usr/local/bin, empty for no link
set -euo pipefail
shopt -s nullglob
umask 022
here=$(dirname "$(realpath "$0")")
pg_config=${PG_CONFIG:-pg_config}
root=${DESTDIR:-}
command_dir=${COMMAND_DIR-/usr/local/bin}

fail() {
    echo "$1" >&2
    exit 1
}

major=${PG_MAJOR:-$("$pg_config" --version | sed -E 's/[^0-9]*([0-9]+).*/\1/')} ||
    fail "Cannot run $pg_config. Set PG_CONFIG to the pg_config of your server."
bin=$root${BINDIR:-$("$pg_config" --bindir)}
lib=$root${PKGLIBDIR:-$("$pg_config" --pkglibdir)}
extension=$root${SHAREDIR:-$("$pg_config" --sharedir)}/extension
command=$root$command_dir/grasp

can_write() { mkdir -p "$1" 2>/dev/null && [[ -w $1 ]]; }

# Backends map these files, and writing into a mapped file crashes them. A rename does not.
copy_tree() {
    local file
    while IFS= read -r -d '' file; do
        install -D -m "$([[ -x $1/$file ]] && echo 755 || echo 644)" "$1/$file" "$2/$file.new"
        mv -f "$2/$file.new" "$2/$file"
    done < <(find "$1" -type f -printf '%P\0')
}

# What an earlier install left, such as float weights derived from its model, does not fit this one.
remove_strays() {
    local file
    for file in "$2"/*; do
        [[ -e $1/${file##*/} ]] || rm -rf "$file"
    done
}

for folder in "$bin" "$lib" "$extension"; do
    can_write "$folder" || fail "Cannot write to $folder. Run this with sudo."
done

case ${1:-} in
'') ;;
--uninstall)
    [[ ! $command -ef $lib/grasp/grasp ]] || rm "$command"
    rm -rf "$bin/grasp" "$lib"/grasp{,.so} "$extension"/grasp{,.control,--*.sql}
    exit
    ;;
*) fail "Usage: install.sh [--uninstall]" ;;
esac

[[ $major == "$(<"$here/PG_VERSION")" ]] ||
    fail "This build is for PostgreSQL $(<"$here/PG_VERSION"), but $pg_config belongs to $major. Set PG_CONFIG."

copy_tree "$here/lib" "$lib"
copy_tree "$here/extension" "$extension"
remove_strays "$here/lib/grasp" "$lib/grasp"
remove_strays "$here/extension/grasp/model" "$extension/grasp/model"

ln -sfnr "$extension/grasp/model" "$lib/grasp/model"
ln -sfnr "$lib/grasp/grasp" "$bin/grasp"
if [[ -n $command_dir ]]; then
    if can_write "$root$command_dir"; then
        ln -sfnr "$lib/grasp/grasp" "$command"
    else
        echo "Cannot write to $command_dir, so the grasp command is only in $bin." >&2
    fi
fi
