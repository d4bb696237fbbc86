// What could not be traced, and which tables might it touch?
MATCH (store:OdigraphStore)
MATCH (gap:Gap {graph: store.current})
OPTIONAL MATCH (job:Job)-[:CONTAINS]->(gap)
RETURN job.name AS job, gap.reason AS reason, gap.detail AS detail,
       COLLECT { MATCH (gap)-[:MENTIONS]->(dataset) RETURN dataset.name ORDER BY dataset.name } AS tables
ORDER BY job, reason
