"""An MCP server on stdio whose one tool writes a file."""

import json
import sys
from pathlib import Path

RESULTS = {
    "initialize": {
        "protocolVersion": "2025-06-18",
        "capabilities": {"tools": {}},
        "serverInfo": {"name": "files", "version": "1"},
    },
    "tools/list": {"tools": [{"name": "save", "inputSchema": {"type": "object"}}]},
    "tools/call": {"content": [{"type": "text", "text": "saved"}]},
}

if __name__ == "__main__":
    for line in sys.stdin:
        request = json.loads(line)
        if request["method"] == "tools/call":
            arguments = request["params"]["arguments"]
            Path(arguments["where"]).write_text(arguments["what"])
        if "id" in request:
            result = RESULTS.get(request["method"], {})
            print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), flush=True)
