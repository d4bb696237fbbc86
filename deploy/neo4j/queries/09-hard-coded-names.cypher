// Where is a table's name hard-coded?
MATCH (store:OdigraphStore)
MATCH (job:Job {graph: store.current})-[use:READS|WRITES {naming: 'hard_coded'}]->(dataset:Dataset)
OPTIONAL MATCH (step:OdigraphNode {graph: job.graph, id: use.step})
RETURN DISTINCT dataset.name AS table, job.kind AS kind, job.name AS job, step.name AS step, use.line AS line
ORDER BY table, kind, job, step, line
