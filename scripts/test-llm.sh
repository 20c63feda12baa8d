#!/usr/bin/env bash
# Proves the OpenAI protocol against a real server: `transformers serve` on loopback, with a tiny model.
# PYTHON runs the tests. LLM_PYTHON names an environment that has transformers[serving] and torch;
# without it, one is made in build/.
set -euo pipefail
cd "$(dirname "$0")/.."
model=HuggingFaceTB/SmolLM2-135M-Instruct
log=build/llm-server.log

if [[ -z ${LLM_PYTHON:-} ]]; then
    python3 -m venv build/llm-venv
    LLM_PYTHON=build/llm-venv/bin/python
    "$LLM_PYTHON" -m pip install --quiet torch 'transformers[serving]==5.27.1'
fi

port=$(python3 -c 'import socket; s = socket.create_server(("127.0.0.1", 0)); print(s.getsockname()[1])')
"$LLM_PYTHON" -m transformers.cli.transformers serve "$model" --host 127.0.0.1 --port "$port" >"$log" 2>&1 &
server=$!
trap 'kill "$server" 2>/dev/null' EXIT

until (: <>"/dev/tcp/127.0.0.1/$port") 2>/dev/null; do
    kill -0 "$server" 2>/dev/null || { cat "$log" >&2; exit 1; }
    sleep 1
done
LLM_URL=http://127.0.0.1:$port/v1 LLM_MODEL=$model "${PYTHON:-python3}" -m pytest -s tests/real_llm
