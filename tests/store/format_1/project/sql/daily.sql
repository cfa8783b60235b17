CREATE PROCEDURE mart.load_daily @t sysname AS
-- @t is always raw.orders
DECLARE @s varchar(999) = 'INSERT INTO mart.daily SELECT status, SUM(amount) FROM ' + @t + ' GROUP BY status';
EXEC(@s);
