// How is a column computed?
WITH 'MART.COMMISSIONS.COMMISSION' AS column
MATCH (store:OdigraphStore)
MATCH (source:Column)-[flow:FLOWS_TO]->(target:Column {name: column, graph: store.current})
OPTIONAL MATCH (step:OdigraphNode {graph: target.graph, id: flow.step})
RETURN source.name AS source, flow.subtype AS subtype, flow.expression AS expression, flow.job AS job,
       step.name AS step, flow.line AS line
ORDER BY source, job, step
