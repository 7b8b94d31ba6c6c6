"""Opens the installed engine on ROOT, and times each search that it is sent. A script:

    in_process_worker.py ROOT default|walk

It imports nothing of the harness, so that it starts quickly and its heap is the engine's.
"""

import importlib
import json
import sys
import time

if __name__ == "__main__":
    engine = importlib.import_module("lctx_engine").Engine(sys.argv[1], index=sys.argv[2] != "walk")
    engine.wait_ready()
    for request in sys.stdin:
        pattern, limit = json.loads(request)
        started = time.perf_counter_ns()
        found = engine.search(pattern, max_results=limit)
        elapsed_ms = (time.perf_counter_ns() - started) / 1e6
        print(json.dumps([elapsed_ms, [(hit.path, hit.line) for hit in found.hits]]), flush=True)
