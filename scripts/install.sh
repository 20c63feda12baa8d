#!/usr/bin/env bash
# Installs the files beside this script for the PostgreSQL that PG_CONFIG names.
#   PG_CONFIG    default: the pg_config on PATH
#   DESTDIR      a root to install under
#   COMMAND_DIR  where to link the grasp command; default /usr/local/bin, empty for no link
set -euo pipefail
umask 022
here=$(dirname "$(realpath "$0")")
pg_config=${PG_CONFIG:-pg_config}
root=${DESTDIR:-}
command_dir=${COMMAND_DIR-/usr/local/bin}

found=$("$pg_config" --version | sed -E 's/[^0-9]*([0-9]+).*/\1/')
if [[ $found != "$(<"$here/PG_VERSION")" ]]; then
    echo "This build is for PostgreSQL $(<"$here/PG_VERSION"), but $pg_config belongs to $found. Set PG_CONFIG." >&2
    exit 1
fi
lib=$root$("$pg_config" --pkglibdir)
extension=$root$("$pg_config" --sharedir)/extension

# Backends map these files, and writing into a mapped file crashes them. A rename does not.
copy_tree() {
    local file
    while IFS= read -r -d '' file; do
        mkdir -p "$(dirname "$2/$file")"
        install -m "$([[ -x $1/$file ]] && echo 755 || echo 644)" "$1/$file" "$2/$file.new"
        mv -f "$2/$file.new" "$2/$file"
    done < <(find "$1" -type f -printf '%P\0')
}

link() {
    mkdir -p "$(dirname "$2")"
    ln -sfnr "$1" "$2"
}

copy_tree "$here/lib" "$lib"
copy_tree "$here/extension" "$extension"

# What an earlier model left, such as the float weights derived from it, does not fit this one.
mkdir -p "$extension/grasp/model"
for file in "$extension"/grasp/model/*; do
    [[ -e $here/extension/grasp/model/${file##*/} ]] || rm -rf "$file"
done

link "$extension/grasp/model" "$lib/grasp/model"
link "$lib/grasp/grasp" "$root$("$pg_config" --bindir)/grasp"
if [[ -n $command_dir ]]; then
    if mkdir -p "$root$command_dir" 2>/dev/null && [[ -w $root$command_dir ]]; then
        link "$lib/grasp/grasp" "$root$command_dir/grasp"
    else
        echo "Cannot write to $command_dir; the grasp command is in $("$pg_config" --bindir)." >&2
    fi
fi
