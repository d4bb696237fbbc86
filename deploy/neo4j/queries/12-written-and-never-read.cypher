// Which tables are written, and read by nothing that is known?
MATCH (store:OdigraphStore)
MATCH (dataset:Dataset {graph: store.current})
WHERE EXISTS { (dataset)<-[:WRITES]-() }
  AND NOT EXISTS { (dataset)-[:CONTAINS*0..1]->()<-[:READS]-() }
  AND NOT EXISTS { (dataset)-[:FEEDS]->() }
RETURN dataset.name AS table, EXISTS { (dataset)<-[:MENTIONS]-(:Gap) } AS named_in_a_gap
ORDER BY table
