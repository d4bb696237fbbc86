// Which tables feed a table, however far away?
WITH 'MART.COMMISSIONS' AS table
MATCH (store:OdigraphStore)
MATCH (:Dataset {name: table, graph: store.current})<-[:FEEDS*]-(source:Dataset)
WITH DISTINCT source
RETURN source.name AS table, NOT EXISTS { (source)<-[:FEEDS]-() } AS is_origin
ORDER BY table
