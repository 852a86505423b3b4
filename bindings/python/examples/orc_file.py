"""Query an ORC file, one stripe at a time: python orc_file.py FILE "SELECT COUNT(*) FROM t"."""

import sys

import pyarrow as pa
import striate
from pyarrow import orc


def stripes(path: str) -> pa.RecordBatchReader:
    """The file as a stream, so that it need not fit in memory."""
    file = orc.ORCFile(path)
    return pa.RecordBatchReader.from_batches(file.schema, map(file.read_stripe, range(file.nstripes)))


if __name__ == "__main__":
    path, sql = sys.argv[1:]
    for row in pa.table(striate.query(sql, t=stripes(path))).to_pylist():
        print(row)
