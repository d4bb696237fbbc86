"""From text to trees: tokens, the rewriting of what sqlglot cannot parse, and the text behind each node."""
