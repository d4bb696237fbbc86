"""The estate of Fernhill, an invented garden shop: its orders go through staging to a warehouse and marts.

tables.py, mappings.py, procedures.py and orchestration.py describe its 12c repository, and payroll.py an 11g one.
files/ holds what lives outside ODI.
"""
