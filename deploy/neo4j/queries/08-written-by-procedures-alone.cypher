// Which tables do Procedures write, and no mapping or interface?
MATCH (store:OdigraphStore)
MATCH (procedure:Procedure {graph: store.current})-[:WRITES]->(dataset:Dataset)
WHERE NOT EXISTS { (dataset)<-[:WRITES]-(:Mapping|Interface) }
WITH DISTINCT dataset, procedure ORDER BY procedure.name
RETURN dataset.name AS table, collect(procedure.name) AS procedures
ORDER BY table
