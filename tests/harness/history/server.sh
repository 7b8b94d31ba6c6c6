#!/bin/sh
# An MCP search server with no Python in it. The build fills in the two @...@ marks.
field() { printf '%s' "$request" | sed -n "s/.*\"$1\": *\"\{0,1\}\([^\",}]*\).*/\1/p"; }
while read -r request; do
    case $(field method) in
    initialize)
        result="{\"protocolVersion\":\"$(field protocolVersion)\",\"capabilities\":{\"tools\":{}},"
        result="$result\"serverInfo\":{\"name\":\"grep\",\"version\":\"1\"}}" ;;
    tools/list)
        result='{"tools":[{"name":"search","inputSchema":{"type":"object"}}]}' ;;
    tools/call)
        hits=$(grep -rnE -e "$(field pattern)" -- * | @FILTER@ | head -n "$(field max_results)" |
            awk -F: '{ printf "%s:%s hit\\n", $1, $2 }')
        result="{\"content\":[{\"type\":\"text\",\"text\":\"${hits}@FOOTER@\"}]}" ;;
    notifications/*) continue ;;
    *)
        printf '{"jsonrpc":"2.0","id":%s,"error":{"code":-32601,"message":"no"}}\n' "$(field id)"
        continue ;;
    esac
    printf '{"jsonrpc":"2.0","id":%s,"result":%s}\n' "$(field id)" "$result"
done
