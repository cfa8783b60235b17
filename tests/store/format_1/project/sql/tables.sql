CREATE TABLE raw.customers (id int, email varchar(99), phone varchar(20), country char(2));
CREATE TABLE raw.orders (id int, customer_id int, amount money, fee money, status varchar(9));
CREATE TABLE mart.daily (status varchar(9), total money);
