// Draw the shortest way from one column to another
WITH 'STG.ORDERS.DISCOUNT' AS first, 'MART.COMMISSIONS.COMMISSION' AS last
MATCH (store:OdigraphStore)
MATCH (source:Column {name: first, graph: store.current}), (target:Column {name: last, graph: store.current})
MATCH path = shortestPath((source)-[:FLOWS_TO*]->(target))
RETURN path
