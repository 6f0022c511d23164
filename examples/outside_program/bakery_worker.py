"""The bakery of `bakery.awk` as a worker: started once, it answers a line with a line."""

import json
import random
import sys

for line in sys.stdin:
    request = json.loads(line)
    loaves, draw = request["parameters"]["loaves"], random.Random(request["seed"])
    sold = sum(min(draw.uniform(100, 300), loaves) for _day in range(30))
    print(json.dumps({"profit": 4 * sold - 30 * loaves, "wasted": 30 * loaves - sold}), flush=True)
