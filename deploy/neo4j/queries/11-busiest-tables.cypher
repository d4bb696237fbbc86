// Which tables do the most jobs read?
MATCH (store:OdigraphStore)
MATCH (job:Job)-[:READS]->(dataset:Dataset {graph: store.current})
WITH dataset, count(DISTINCT job) AS readers
RETURN dataset.name AS table, readers
ORDER BY readers DESC, table
LIMIT 20
