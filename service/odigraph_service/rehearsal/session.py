"""A local Spark session with Delta, set up as a Databricks SQL warehouse is, and tuned for a few rows."""

import atexit
import os
import shutil
import sys
import tempfile
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

import typer

from odigraph.errors import OdigraphError

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

_LOOPBACK = "127.0.0.1"
_LOG_LINES_SHOWN = 3
_START_LOCK = Path(typer.get_app_dir("odigraph"), "spark.lock")
"""Sessions start in turn. Spark fetches jars into one folder for each user, and two that do so at once both fail."""
# Spark brings its own copies of these, so only Delta's jars are fetched.
_SHIPPED_WITH_SPARK = ("org.*", "com.*", "commons-*", "javax.*", "io.airlift")
_SETTINGS = {
    # What the converted SQL relies on, and what a SQL warehouse does by default.
    "spark.sql.ansi.enabled": "true",
    "spark.sql.session.timeZone": "UTC",
    "spark.sql.scripting.enabled": "true",
    "spark.sql.sources.default": "delta",
    "spark.sql.extensions": "io.delta.sql.DeltaSparkSessionExtension",
    "spark.sql.catalog.spark_catalog": "org.apache.spark.sql.delta.catalog.DeltaCatalog",
    "spark.driver.host": _LOOPBACK,
    "spark.driver.bindAddress": _LOOPBACK,
    "spark.ui.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
    "spark.sql.pyspark.jvmStacktrace.enabled": "true",
    "spark.log.level": "OFF",
    "spark.jars.excludes": ",".join(f"{group}:*" for group in _SHIPPED_WITH_SPARK),
    # With few rows, planning and compiling take longer than running.
    "spark.driver.memory": "2g",
    "spark.sql.shuffle.partitions": "1",
    "spark.default.parallelism": "1",
    "spark.databricks.delta.snapshotPartitions": "1",
    "spark.sql.adaptive.enabled": "false",
    "spark.sql.codegen.wholeStage": "false",
    "spark.sql.codegen.factoryMode": "NO_CODEGEN",
    "spark.sql.ui.explainMode": "simple",
    "spark.sql.artifact.isolation.enabled": "false",
    "spark.databricks.delta.stats.collect": "false",
    "spark.databricks.delta.stats.skipping": "false",
    "spark.databricks.delta.properties.defaults.checkpointInterval": "1000",
}
_JAVA_OPTIONS = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:ReservedCodeCacheSize=256m -Xss16m -Duser.timezone=UTC"


@cache
def local_spark() -> "SparkSession":
    """One session serves the process, since Java takes seconds to start. Its warehouse is deleted at exit."""
    try:
        from delta import configure_spark_with_delta_pip
        from filelock import FileLock
        from pyspark.errors import PySparkRuntimeError
        from pyspark.sql import SparkSession
    except ImportError:
        raise OdigraphError("Spark is not installed. In odigraph's clone, run: pip install '.[spark]'") from None

    scratch = Path(tempfile.mkdtemp(prefix="odigraph-rehearsal-"))
    atexit.register(shutil.rmtree, scratch, ignore_errors=True)
    os.environ["SPARK_LOCAL_IP"] = _LOOPBACK
    os.environ["PYSPARK_PYTHON"] = sys.executable
    places = {"spark.sql.warehouse.dir": str(scratch / "warehouse"), "spark.local.dir": str(scratch)}
    builder = SparkSession.Builder().master("local[1]").appName("odigraph")
    builder.config(map={**_SETTINGS, **places, "spark.driver.extraJavaOptions": _JAVA_OPTIONS})
    log = scratch / "java.log"
    try:
        with FileLock(_START_LOCK), _output_to(log), warnings.catch_warnings(action="ignore"):
            return configure_spark_with_delta_pip(builder).getOrCreate()
    except OSError as error:
        raise OdigraphError(f"Spark did not start, since it cannot use {error.filename}: {error.strerror}.") from None
    except PySparkRuntimeError:
        lines = [line for line in log.read_text(errors="replace").splitlines() if line[:1].strip()]
        raise OdigraphError(
            "Spark did not start. It needs Java 17 or 21, and Maven Central the first time, for Delta's jars.\n"
            + "\n".join(lines[-_LOG_LINES_SHOWN:])
        ) from None


@contextmanager
def _output_to(log: Path) -> Iterator[None]:
    """Java inherits the streams that are open when it starts, and would write among the command's own output."""
    saved = {descriptor: os.dup(descriptor) for descriptor in (1, 2)}
    with log.open("wb") as file:
        for descriptor in saved:
            os.dup2(file.fileno(), descriptor)
    try:
        yield
    finally:
        for descriptor, copy in saved.items():
            os.dup2(copy, descriptor)
            os.close(copy)
