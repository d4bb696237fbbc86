"""The one row model: ODI's objects as rows of its SNP_ tables, whether they came from XML or a database."""
