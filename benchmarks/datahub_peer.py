"""Run by tracer.py in DataHub's environment: reads the workload as JSON and prints the seconds per statement."""

import json
import sys
import time

from datahub.sql_parsing import sqlglot_lineage, sqlglot_utils
from datahub.sql_parsing.schema_resolver import SchemaResolver

workload = json.load(sys.stdin)
resolver = SchemaResolver(platform="oracle")
for table, columns in workload["schema"].items():
    urn = f"urn:li:dataset:(urn:li:dataPlatform:oracle,dw.{table.lower()},PROD)"
    resolver.add_raw_schema_info(urn, dict.fromkeys(columns, "NUMBER"))

rounds = []
for _ in range(7):
    count, start = 0, time.process_time()
    while (spent := time.process_time() - start) < 0.15:
        sqlglot_lineage._sqlglot_lineage_cached.cache_clear()
        sqlglot_utils._parse_statement.cache_clear()
        for sql in workload["statements"]:
            if not sqlglot_lineage.sqlglot_lineage(sql, resolver).column_lineage:
                raise SystemExit("DataHub found no column lineage.")
            count += 1
    rounds.append(spent / count)
print(min(rounds))
