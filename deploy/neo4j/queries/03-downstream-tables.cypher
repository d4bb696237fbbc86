// Which tables does a table feed, however far away?
WITH 'STG.ORDERS' AS table
MATCH (store:OdigraphStore)
MATCH (:Dataset {name: table, graph: store.current})-[:FEEDS*]->(fed:Dataset)
// DISTINCT lets Neo4j visit each table once, instead of following every path.
WITH DISTINCT fed
RETURN fed.name AS table
ORDER BY table
