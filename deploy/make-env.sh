#!/bin/sh
# Writes .env beside compose.yaml, with new secrets. Never replaces one: the volumes depend on it.
set -eu
cd "$(dirname "$0")/.."
if [ -e .env ]; then
    echo ".env exists already, and was left as it is."
    exit
fi

secret() { od -An -vtx1 -N"$1" /dev/urandom | tr -d ' \n'; }

umask 077
cat >.env <<EOF
REDIS_PASSWORD=$(secret 32)
GARAGE_RPC_SECRET=$(secret 32)
S3_KEY_ID=GK$(secret 12)
S3_SECRET=$(secret 32)

# Settings go here too. See docs/deployment.md.
# APOSTIL_PUBLIC_URL=https://apostil.example.com
# APOSTIL_MODEL=anthropic:NAME
# APOSTIL_MODEL_API_KEY=
EOF
echo "Wrote .env. Start Apostil with: docker compose up --detach --build --wait"
