#!/usr/bin/env bash
# Fails when a folder of src/ includes one that lies above it. The clients must also stay clear of
# the server's folders, so that all they do passes the gateway.
set -euo pipefail
cd "$(dirname "$0")/../src"

grep -rnoE '^#include "[a-z]+/' --include='*.[ch]' . | awk -F'[/:"]' '
BEGIN {
    n = split("base store design report sandbox adapter wire keeper runtime team gateway api " \
              "access client workflow device cli", order, " ")
    for (i = 1; i <= n; i++) rank[order[i]] = i
}
{
    from = $2; to = $(NF - 1)
    is_client = from ~ /^(client|workflow|device)$/
    in_server = rank[to] >= rank["runtime"] && rank[to] <= rank["access"]
    if (rank[to] > rank[from] || (is_client && in_server)) {
        sub(/:#include.*/, ""); sub(/^\./, "src")
        print $0 ": " from "/ may not include " to "/"; failed = 1
    }
}
END { exit failed }'
