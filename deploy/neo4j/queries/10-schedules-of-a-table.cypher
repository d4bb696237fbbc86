// Which active schedules lead to a write to a table?
WITH 'MART.COMMISSIONS' AS table
MATCH (store:OdigraphStore)
MATCH (:Dataset {name: table, graph: store.current})<-[:WRITES]-(:Job)<-[:RUNS*0..]-(started:Job)
WITH DISTINCT started
MATCH (schedule:Schedule {active: true})-[:SCHEDULES]->(started)
RETURN started.name AS job, schedule.when AS when
ORDER BY job, when
