#!/usr/bin/env bash
# Usage: stage-cuda.sh STAGE CUDA_STAGE PYTHON
# Copies STAGE, with the GPU runtime for the CPU one and float weights beside the int8 ones.
set -euo pipefail
stage=$2

rm -rf "$stage"
cp -a "$1" "$stage"
cp build/runtime-gpu/libonnxruntime{,_providers_shared,_providers_cuda}.so "$stage/lib/grasp"
PYTHONPATH=training "$3" -m grasp_training.dequantize "$stage/extension/grasp/model"
