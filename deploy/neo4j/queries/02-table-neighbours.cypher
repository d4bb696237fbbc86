// Draw the jobs that read or write a table
WITH 'STG.ORDERS' AS table
MATCH (store:OdigraphStore)
MATCH (job:Job)-[use:READS|WRITES]->(dataset:Dataset {name: table, graph: store.current})
RETURN job, use, dataset
ORDER BY job.name, use.operation
