"""The first stage: reads exports, live repositories and scripts into one repository of rows."""
