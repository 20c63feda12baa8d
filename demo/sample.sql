-- A small chain of garden centres. The demo and the manual's examples run on it.

CREATE TYPE loyalty_tier AS ENUM ('bronze', 'silver', 'gold');

CREATE TABLE regions (
    id   int PRIMARY KEY,
    name text NOT NULL
);
CREATE TABLE stores (
    id        int PRIMARY KEY,
    region_id int NOT NULL REFERENCES regions,
    name      text NOT NULL,
    opened_on date NOT NULL
);
CREATE TABLE employees (
    id         int PRIMARY KEY,
    store_id   int NOT NULL REFERENCES stores,
    manager_id int REFERENCES employees,
    name       text NOT NULL,
    job_title  text NOT NULL,
    hired_on   date NOT NULL
);
CREATE TABLE salaries (
    employee_id   int REFERENCES employees,
    valid_from    date,
    annual_amount numeric(10, 2) NOT NULL,
    PRIMARY KEY (employee_id, valid_from)
);
CREATE TABLE customers (
    id            int PRIMARY KEY,
    name          text NOT NULL,
    email         text NOT NULL UNIQUE,
    password_hash text,
    city          text,
    tier          loyalty_tier NOT NULL DEFAULT 'bronze',
    joined_on     date NOT NULL
);
CREATE TABLE categories (
    id   int PRIMARY KEY,
    name text NOT NULL
);
CREATE TABLE suppliers (
    id      int PRIMARY KEY,
    name    text NOT NULL,
    country text NOT NULL
);
CREATE TABLE products (
    id          int PRIMARY KEY,
    category_id int NOT NULL REFERENCES categories,
    supplier_id int NOT NULL REFERENCES suppliers,
    name        text NOT NULL,
    list_price  numeric(8, 2) NOT NULL,
    weight_kg   real
);
CREATE TABLE stock (
    store_id   int REFERENCES stores,
    product_id int REFERENCES products,
    on_hand    int NOT NULL,
    PRIMARY KEY (store_id, product_id)
);
CREATE TABLE orders (
    id          int PRIMARY KEY,
    customer_id int NOT NULL REFERENCES customers,
    store_id    int NOT NULL REFERENCES stores,
    status      text NOT NULL CHECK (status IN ('open', 'paid', 'cancelled')),
    placed_at   timestamptz NOT NULL
);
CREATE TABLE order_items (
    order_id   int REFERENCES orders,
    product_id int REFERENCES products,
    quantity   int NOT NULL,
    unit_price numeric(8, 2) NOT NULL,
    PRIMARY KEY (order_id, product_id)
);
CREATE TABLE refunds (
    id          int PRIMARY KEY,
    order_id    int NOT NULL REFERENCES orders,
    amount      numeric(8, 2) NOT NULL,
    reason      text,
    refunded_on date NOT NULL
);
-- No foreign key here, as in many real schemas.
CREATE TABLE deliveries (
    id           int PRIMARY KEY,
    order_id     int NOT NULL,
    courier      text NOT NULL,
    promised_on  date NOT NULL,
    delivered_on date
);
CREATE TABLE reviews (
    id          int PRIMARY KEY,
    product_id  int NOT NULL REFERENCES products,
    customer_id int NOT NULL REFERENCES customers,
    stars       int NOT NULL CHECK (stars BETWEEN 1 AND 5),
    body        text
);
CREATE TABLE workshops (
    id       int PRIMARY KEY,
    store_id int NOT NULL REFERENCES stores,
    title    text NOT NULL,
    held_on  date NOT NULL,
    seats    int NOT NULL
);
CREATE TABLE workshop_bookings (
    workshop_id int REFERENCES workshops,
    customer_id int REFERENCES customers,
    PRIMARY KEY (workshop_id, customer_id)
);

COMMENT ON TABLE stock IS 'What each store has on its shelves';
COMMENT ON COLUMN order_items.unit_price IS 'The price paid, after discounts';

INSERT INTO regions VALUES (1, 'Coast'), (2, 'Uplands');
INSERT INTO stores VALUES
    (1, 1, 'Harbour Lane', '2015-03-14'), (2, 1, 'Saltmarsh', '2019-04-06'), (3, 2, 'Old Quarry', '2022-05-21');
INSERT INTO employees VALUES
    (1, 1, NULL, 'Ines Carvalho', 'Store manager', '2015-02-02'),
    (2, 1, 1, 'Tomas Berg', 'Horticulturist', '2018-09-10'),
    (3, 3, 1, 'Priya Raman', 'Cashier', '2022-05-02');
INSERT INTO salaries VALUES (1, '2025-01-01', 52000), (2, '2025-01-01', 38500), (3, '2025-01-01', 29000);
INSERT INTO customers VALUES
    (1, 'Ada Okafor', 'ada@example.com', NULL, 'Lisbon', 'gold', '2020-06-01'),
    (2, 'Ben Larsen', 'ben@example.com', NULL, 'Porto', 'bronze', '2023-02-17'),
    (3, 'Chloe Martin', 'chloe@example.com', NULL, 'Lisbon', 'silver', '2024-10-30');
INSERT INTO categories VALUES (1, 'Herbs'), (2, 'Fruit trees'), (3, 'Tools');
INSERT INTO suppliers VALUES (1, 'Verde Nurseries', 'Spain'), (2, 'Ironwood Forge', 'Sweden');
INSERT INTO products VALUES
    (1, 1, 1, 'Lavender', 6.50, 0.8), (2, 1, 1, 'Rosemary', 4.90, 0.6),
    (3, 2, 1, 'Fig tree', 34.00, 7.5), (4, 3, 2, 'Pruning shears', 21.00, 0.3);
INSERT INTO stock VALUES (1, 1, 40), (1, 4, 12), (2, 2, 25), (3, 3, 0);
INSERT INTO orders VALUES
    (1, 1, 1, 'paid', '2026-04-02 10:15+00'), (2, 2, 2, 'paid', '2026-04-09 16:40+00'),
    (3, 3, 3, 'cancelled', '2026-05-01 09:05+00'), (4, 1, 3, 'open', '2026-05-12 13:30+00');
INSERT INTO order_items VALUES (1, 1, 3, 6.50), (1, 4, 1, 18.90), (2, 2, 2, 4.90), (3, 3, 1, 34.00), (4, 3, 2, 30.60);
INSERT INTO refunds VALUES (1, 3, 34.00, 'Out of stock', '2026-05-03');
INSERT INTO deliveries VALUES
    (1, 1, 'Pedal Post', '2026-04-04', '2026-04-04'), (2, 2, 'Green Van', '2026-04-11', '2026-04-14');
INSERT INTO reviews VALUES (1, 1, 1, 5, 'The bees love it.'), (2, 2, 2, 3, 'Arrived a little dry.');
INSERT INTO workshops VALUES (1, 1, 'Composting for beginners', '2026-06-06', 12);
INSERT INTO workshop_bookings VALUES (1, 1), (1, 3);
