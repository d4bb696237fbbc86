create or replace package DW.CUSTOMER_METRICS as
  procedure REFRESH;
end CUSTOMER_METRICS;
/

create or replace package body DW.CUSTOMER_METRICS as
  procedure ADD_REFUNDS is
  begin
    update DW.CUSTOMER_VALUE v
    set v.REFUNDED = (select sum(r.REFUND) from DW.FACT_RETURNS r where r.CUSTOMER_ID = v.CUSTOMER_ID);
  end ADD_REFUNDS;

  procedure REFRESH is
  begin
    execute immediate 'truncate table DW.CUSTOMER_VALUE';
    insert into DW.CUSTOMER_VALUE (CUSTOMER_ID, SPENT, LAST_SALE)
    select CUSTOMER_ID, sum(AMOUNT), max(SALE_DATE)
    from DW.FACT_SALES
    group by CUSTOMER_ID;
    ADD_REFUNDS;
    commit;
  end REFRESH;
end CUSTOMER_METRICS;
/
