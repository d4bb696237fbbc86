"""Every source of the graph."""

from odigraph_loaders.sources.bad_files import BadFileSource
from odigraph_loaders.sources.data_dictionary.loader import DataDictionarySource
from odigraph_loaders.sources.database_scripts.source import DatabaseScriptSource
from odigraph_loaders.sources.interfaces.loader import InterfaceSource
from odigraph_loaders.sources.jobs.created import CreatedTableSource
from odigraph_loaders.sources.jobs.loader import JobSource
from odigraph_loaders.sources.mappings.loader import MappingSource
from odigraph_loaders.sources.models.loader import ModelSource
from odigraph_loaders.sources.protocol import GraphSource
from odigraph_loaders.sources.run_logs.usage import RunLogSource
from odigraph_loaders.sources.run_settings import RunSettingSource
from odigraph_loaders.sources.schedulers.loader import SchedulerSource
from odigraph_loaders.sources.settings.source import SettingsSource
from odigraph_loaders.sources.topology.loader import TopologySource

SOURCES: list[type[GraphSource]] = [
    TopologySource,
    ModelSource,
    MappingSource,
    InterfaceSource,
    JobSource,
    RunLogSource,
    RunSettingSource,
    DataDictionarySource,
    DatabaseScriptSource,
    SchedulerSource,
    CreatedTableSource,
    BadFileSource,
    SettingsSource,
]
"""The graph's rows come in this order. Where two sources describe one dataset, the earlier one is believed."""
