-- SPDX-License-Identifier: GPL-2.0-or-later
-- Fills, changes and queries a database. A test and a benchmark run it.
CREATE TABLE customers(id INTEGER PRIMARY KEY, name TEXT UNIQUE, town TEXT);
CREATE TABLE orders(id INTEGER PRIMARY KEY, customer INTEGER, price REAL,
                    note TEXT);
CREATE TABLE changes(item INTEGER, difference REAL);
CREATE INDEX by_customer ON orders(customer, price);
CREATE TRIGGER record AFTER UPDATE ON orders BEGIN
    INSERT INTO changes VALUES (new.id, new.price - old.price);
END;

BEGIN;
WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 1000)
INSERT INTO customers
SELECT i, printf('customer %08x', i * 2654435761 % 4294967296),
       char(65 + i * 7 % 26) || 'ville' FROM n;
WITH RECURSIVE n(i, r) AS (
    SELECT 1, 1 UNION ALL
    SELECT i + 1, r * 48271 % 2147483647 FROM n WHERE i < 15000)
INSERT INTO orders
SELECT i, r % 1000 + 1, r % 40000 / 4.0,
       hex(r) || iif(i % 2000, '', hex(zeroblob(5000))) FROM n;
COMMIT;

BEGIN;
DELETE FROM orders WHERE id % 4;
SELECT 'before the rollback', count(*) FROM orders;
ROLLBACK;

UPDATE orders SET price = price * 1.5 WHERE customer % 9 = 0;
DELETE FROM orders WHERE note LIKE '%3737%';
VACUUM;

SELECT count(*), sum(price), round(avg(price), 4), max(length(note))
FROM orders;
SELECT count(*), total(difference) FROM changes;
SELECT town, count(*), sum(price) FROM orders
JOIN customers ON customer = customers.id
GROUP BY town ORDER BY 3 DESC LIMIT 5;
SELECT id, rank() OVER (ORDER BY price DESC, id), note FROM orders
WHERE customer = 77 AND length(note) < 50 ORDER BY 2 LIMIT 5;
SELECT count(DISTINCT substr(note, 3, 8)) FROM orders;
SELECT json_group_array(name) FROM (
    SELECT name FROM customers WHERE name GLOB '*a?c*' ORDER BY name LIMIT 3);
SELECT round(sqrt(2), 12), round(exp(1), 12), date('2024-02-28', '+2 days'),
       9223372036854775807 + 1, -7 / 2, CAST('12.5e1x' AS REAL);
PRAGMA integrity_check;
