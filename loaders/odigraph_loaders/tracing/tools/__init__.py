"""ODI's tools, such as OdiSqlUnload and OdiStartScen."""
