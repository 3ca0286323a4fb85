"""Writes the samples in this folder with pyarrow and DuckDB. No test runs it."""
import datetime as dt
import subprocess
import uuid
from decimal import Decimal as D

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

when = [dt.datetime(2026, 3, 4, 5, 6, 7, 250000), dt.datetime(1969, 12, 31, 23, 59, 59), None]
types = pa.table({
    "bool": [True, False, None],
    "int8": pa.array([-128, 127, None], pa.int8()),
    "uint32": pa.array([2**32 - 1, 0, None], pa.uint32()),
    "uint64": pa.array([2**64 - 1, 0, None], pa.uint64()),
    "half": pa.array(np.array([1.5, -0.25, 0], np.float16), mask=np.array([False, False, True])),
    "float": pa.array([0.1, float("nan"), None], pa.float32()),
    "double": [1234.5, -1e-30, None],
    "decimal": pa.array([D("12.30"), D("-0.05"), None], pa.decimal128(9, 2)),
    "wide": pa.array([D("-123456789012345678901234.567"), D("-1.000"), None], pa.decimal128(38, 3)),
    "date": [dt.date(2026, 3, 4), dt.date(1, 1, 1), None],
    "millis": pa.array(when, pa.timestamp("ms")),
    "zoned": pa.array(when, pa.timestamp("us", "Asia/Tokyo")),
    "nanos": pa.array(when, pa.timestamp("ns")),
    "time": [dt.time(5, 6, 7, 500000), dt.time(23, 0), None],
    "text": pa.array(["Zürich", "=1+1", None]).dictionary_encode(),
    "bytes": [b"plain", b"\xff\n", None],
    "uuid": pa.array([uuid.UUID(int=255).bytes, bytes(16), None], pa.uuid()),
    "nothing": pa.nulls(3),
    "home": [{"zip": "00501"}, {"zip": None}, None],
    "tags": [[1, 2], [], None],
})
pq.write_table(types, "types.parquet", store_schema=False, write_statistics=False)
pq.write_table(types.select(["decimal", "nanos"]), "int96.parquet", store_schema=False,
               use_deprecated_int96_timestamps=True, store_decimal_as_integer=True)
subprocess.run(["duckdb", "-c", """copy (select 255::utinyint as byte, 1.5::decimal(18, 3) as decimal,
    'infinity'::timestamp as never, timestamp '2026-03-04 05:06:07' as stamp, 'a'::enum('a', 'b') as enum,
    interval 1 day as span) to 'duckdb.parquet'"""], check=True)

# The same rows in each codec, and in each encoding.
rows = range(300)
table = pa.table({
    "n": [None if i % 7 == 0 else i * i - 500 for i in rows],
    "x": [i / 4 for i in rows],
    "flag": [None if i % 11 == 0 else i % 3 == 0 for i in rows],
    "word": [f"word{i // 9}" for i in rows],
})
small = dict(store_schema=False, write_statistics=False, data_page_size=256, write_batch_size=70, row_group_size=200)
for codec in ["snappy", "gzip", "brotli", "lz4"]:
    pq.write_table(table, f"rows-{codec}.parquet", compression=codec, use_dictionary=["word"], **small)
pq.write_table(table, "rows-checked.parquet", compression="zstd", data_page_version="2.0", write_page_checksum=True, **small)
for name, words in [("delta", "DELTA_BYTE_ARRAY"), ("lengths", "DELTA_LENGTH_BYTE_ARRAY")]:
    pq.write_table(table, f"rows-{name}.parquet", compression="none", use_dictionary=False, data_page_version="2.0",
                   column_encoding={"n": "DELTA_BINARY_PACKED", "x": "BYTE_STREAM_SPLIT", "flag": "RLE", "word": words}, **small)
