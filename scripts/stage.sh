#!/usr/bin/env bash
# Usage: stage.sh CARGO_OUTPUT STAGE
# Gathers all that an install holds. install.sh copies it from there, and the tarball is this folder.
set -euo pipefail
shopt -s nullglob
compiled=$1 stage=$2
version=$(sed -n 's/^version = "\(.*\)"/\1/p' Cargo.toml | head -n 1)

rm -rf "$stage"
mkdir -p "$stage"/{bin,lib/grasp,extension/grasp/model}

cp "$compiled/libgrasp.so" "$stage/lib/grasp.so"
sed "s/@CARGO_VERSION@/$version/" grasp.control >"$stage/extension/grasp.control"
LC_ALL=C # the order of the files below
cat /dev/null sql/objects/*.sql >"$stage/extension/grasp--$version.sql"
for script in sql/updates/*.sql; do cp "$script" "$stage/extension"; done
for file in model/*; do cp -RL "$file" "$stage/extension/grasp/model"; done

# The command looks for the model and the runtime beside itself.
cp "$compiled/grasp" build/runtime/libonnxruntime.so "$stage/lib/grasp"
ln -s ../../extension/grasp/model "$stage/lib/grasp/model"
ln -s ../lib/grasp/grasp "$stage/bin/grasp"

cp scripts/install.sh "$stage"
"${PG_CONFIG:-pg_config}" --version | sed -E 's/[^0-9]*([0-9]+).*/\1/' >"$stage/PG_VERSION"
chmod -R u=rwX,go=rX "$stage"
