// Where does a column's value go?
WITH 'STG.ORDERS.DISCOUNT' AS column
MATCH (store:OdigraphStore)
MATCH (:Column {name: column, graph: store.current})-[:FLOWS_TO* {type: 'DIRECT'}]->(reached:Column)
WITH DISTINCT reached
RETURN reached.name AS column
ORDER BY column
