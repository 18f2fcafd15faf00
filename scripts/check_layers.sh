#!/usr/bin/env bash
# Fails when a folder of src/ includes one that lies above it, or when files include each other in
# a cycle. The clients must also stay clear of the server's folders, so that all they do passes the
# gateway.
set -euo pipefail
cd "$(dirname "$0")/../src"

includes=$(grep -rnoE '^#include "[a-z_]+/[^"]*"' --include='*.[ch]' .)

awk -F'"' '
BEGIN {
    n = split("base store design atpg optimize equivalence design_cli " \
              "report sandbox adapter wire keeper " \
              "server license runtime place team gateway runs api access " \
              "client flow verify device agent_setup ask cli", order, " ")
    for (i = 1; i <= n; i++) rank[order[i]] = i
}
{
    split($1, includer, "/"); split($2, included, "/")
    from = includer[2]; to = included[1]
    is_client = rank[from] > rank["access"] && from != "cli"
    in_server = rank[to] >= rank["server"] && rank[to] <= rank["access"]
    if (!rank[to] || rank[to] > rank[from] || (is_client && in_server)) {
        sub(/:#include.*/, ""); sub(/^\./, "src")
        print $0 ": " from "/ may not include " to "/"; failed = 1
    }
}
END { exit failed }' <<<"$includes"

# A .c and its .h count as one file. tsort names the files of each cycle.
sed -E 's|^\./(.*)\.[ch]:.*"(.*)\.h"$|\1 \2|' <<<"$includes" | tsort >/dev/null
