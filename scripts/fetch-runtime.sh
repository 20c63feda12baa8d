#!/usr/bin/env bash
# Usage: fetch-runtime.sh REQUIREMENTS FOLDER
# Takes ONNX Runtime's libraries and licences from the wheel that REQUIREMENTS pins by checksum.
set -euo pipefail
requirements=$1 folder=$2

mkdir -p "$folder"
work=$(mktemp -d "$folder.XXXXXX")
trap 'rm -rf "$work"' EXIT

# The libraries do not use Python, so always ask for the same wheel.
python3 -m pip download --quiet --no-deps --require-hashes --requirement "$requirements" \
    --only-binary :all: --python-version 3.11 --platform "manylinux_2_28_$(uname -m)" --dest "$work"
python3 -m zipfile --extract "$work"/*.whl "$work"

# The main library goes last: make takes it as the sign that all are there.
mv "$work"/onnxruntime/{LICENSE,ThirdPartyNotices.txt,capi/libonnxruntime_providers_*.so} "$folder"
mv "$work"/onnxruntime/capi/libonnxruntime.so.* "$folder/libonnxruntime.so"
