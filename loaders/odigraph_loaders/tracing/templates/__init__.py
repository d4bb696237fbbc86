"""ODI's substitution language: BeanShell in four kinds of tag, and the methods of odiRef."""
