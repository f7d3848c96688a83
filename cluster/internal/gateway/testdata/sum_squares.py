"""Sums squares on Spark. Takes an output file, and a file that the tasks wait for."""

import sys
import time
from pathlib import Path

from pyspark import SparkContext  # type: ignore[import-not-found]

output_path, gate_path = (Path(argument) for argument in sys.argv[1:])


def compute_square(number: int) -> int:
    """Return the square of number, once the gate file exists."""
    while not gate_path.exists():
        time.sleep(0.1)
    return number * number


with SparkContext(appName="sum of squares") as context:
    pairs = context.parallelize(range(100), 2).map(
        lambda number: (number % 2, compute_square(number))
    )
    output_path.write_text(str(sorted(pairs.reduceByKey(lambda a, b: a + b).collect())))
