"""Runs each request on standard input in a forked process with limited CPU time.

A request is `[function, input name, sizes]`. The reply is a line for each size, then the exit status.
"""

import json
import os
import resource
import sys

from lineage_assets.sql import analyze_sql
from tests.sql.proof import growth

_CPU_SECONDS = 15


def serve():
    for dialect in {dialect for dialect, _ in [*growth.DEEP.values(), *growth.LONG.values()]}:
        analyze_sql("SELECT a FROM t", dialect)  # Loads the dialect once for all children.
    for line in sys.stdin:
        function, name, sizes = json.loads(line)
        if (child := os.fork()) == 0:
            resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
            resource.setrlimit(resource.RLIMIT_CPU, (_CPU_SECONDS, _CPU_SECONDS + 1))
            for size in sizes:
                print(json.dumps(getattr(growth, function)(name, size)), flush=True)
            os._exit(0)
        print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)


if __name__ == "__main__":
    serve()
