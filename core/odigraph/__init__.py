"""Column-level lineage and impact analysis for Oracle Data Integrator."""
