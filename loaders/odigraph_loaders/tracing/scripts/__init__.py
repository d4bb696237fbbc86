"""What scripts and the code in tags reach outside themselves: odiRef, JDBC, files and the OS."""
