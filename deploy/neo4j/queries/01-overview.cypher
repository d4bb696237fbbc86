// What is in the graph?
MATCH (store:OdigraphStore)
MATCH (n:OdigraphNode {graph: store.current})
RETURN n.kind AS kind, count(*) AS nodes
ORDER BY nodes DESC, kind
