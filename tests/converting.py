"""Harvests an estate and converts it, for a test."""

import yaml
from databricks.bundles.jobs import Job

import odigraph
from odigraph_service.bundle.conversion import ConversionRequest, convert
from odigraph_service.bundle.folder import write_folder
from odigraph_service.rehearsal.jobs import read_jobs
from odigraph_service.rehearsal.scheduler import Scheduler
from tests.harvesting import Harvested


class Converted:
    """Every job must be valid by Databricks' own models."""

    def __init__(self, folder, estate, *paths, without=(), **request):
        store = Harvested(folder, estate.write(folder / "export.xml", without=set(without)), *paths).location
        with odigraph.open(store) as graph:
            self.files, self.manifest, self.conversion = graph.ask(convert, ConversionRequest("test", **request))
        self.folder = folder / "bundle"
        write_folder(self.folder, self.files, self.manifest)
        self.units = {unit.name: unit for unit in self.conversion.units}
        resources = (yaml.safe_load(text) for name, text in self.files.items() if name.startswith("resources/"))
        self.jobs = {key: job for each in resources for key, job in each["resources"]["jobs"].items()}
        for job in self.jobs.values():
            assert Job.from_dict(job).as_dict() == job

    def sql(self, unit):
        return "\n".join(self.files[path] for path in self.units[unit].files)

    def code(self, unit):
        """Its SQL without comments, on one line."""
        return " ".join(
            " ".join(line for line in self.sql(unit).splitlines() if not line.strip().startswith("--")).split()
        )

    def run(self, job, run_sql, parameters=None):
        """Follows the job's tasks without Spark. Returns whether it succeeds."""
        return Scheduler(self.folder, read_jobs(self.folder), run_sql, lambda task: None).run(job, parameters or {})
