-- A database's history as people write it. Reading this file must give what running it gives.
\set ON_ERROR_STOP on
CREATE EXTENSION IF NOT EXISTS postgis;
CREATE EXTENSION citext;
CREATE SCHEMA "Old Stock";
CREATE SCHEMA yard CREATE TABLE gate (id int PRIMARY KEY);

-- Types
CREATE TYPE grade AS ENUM ('B', 'D');
ALTER TYPE grade ADD VALUE 'A' BEFORE 'B';
ALTER TYPE grade ADD VALUE 'C' AFTER 'B';
ALTER TYPE grade ADD VALUE IF NOT EXISTS 'A';
ALTER TYPE grade RENAME VALUE 'D' TO 'it''s poor';
CREATE DOMAIN code AS varchar(8) NOT NULL CHECK (VALUE IN ('red', 'green', 'blue'));
CREATE DOMAIN warm AS code CHECK (VALUE <> 'x');
ALTER DOMAIN warm ADD CONSTRAINT only_warm CHECK (VALUE = ANY (ARRAY['red', 'green']));
CREATE DOMAIN loose AS text CHECK (VALUE IN ('a', 'b'));
ALTER DOMAIN loose DROP CONSTRAINT loose_check;
CREATE TYPE yard.span AS RANGE (subtype = float8);
CREATE TYPE pair AS (low int, high int);
COMMENT ON COLUMN pair.low IS 'not a table';
CREATE TYPE doomed AS ENUM ('x');

CREATE TABLE spellings (
    a int, b int8, c smallserial, d float, e float(10), f decimal(7), g numeric(7, 2), h numeric, i bool,
    j char, k char(3), l varchar, m national character varying(9), n "char", o bit, p varbit(4), q bpchar,
    r time(2), s timetz, t timestamp, u timestamptz(3), v timestamp(0) with time zone, w interval,
    x interval day to second(1), y interval year, z interval(2), aa int[][], ab text ARRAY, ac _int4, ad json,
    ae jsonb, af uuid, ag citext, ah grade[], ai code, aj warm[], ak loose, al yard.span, am pair, an doomed,
    ao geometry(POINTZ, 4326), ap geography(linestring), aq geometry(Geometry, 0), ar geometry(polygon), "as" money,
    at bigint GENERATED ALWAYS AS IDENTITY, au pg_catalog.text, av varchar(5)[], aw name
);
DROP TYPE doomed CASCADE;
ALTER TYPE grade RENAME TO "Grade";
ALTER DOMAIN loose SET SCHEMA yard;
CREATE TABLE limits OF pair (low WITH OPTIONS PRIMARY KEY);

-- Keys and checks
CREATE TABLE Grower (
    mentor int REFERENCES grower,
    id serial PRIMARY KEY,
    "Full Name" text NOT NULL,
    tier text CHECK (tier IN ('gold', 'silver', E'back\\slash')),
    size varchar(2) CONSTRAINT sizes CHECK (size = 'S' OR size = 'XL' OR size IS NULL),
    rank int CHECK (rank IN ('1', '2')),
    state text CHECK (state IN ('new', 'old')),
    CHECK (state IN ('new') AND rank > 0)
);
ALTER TABLE grower DROP CONSTRAINT grower_state_check, ADD CHECK (state IN ('new', 'old', 'gone'));
COMMENT ON TABLE grower IS 'Grows; things
on two lines';
COMMENT ON COLUMN public.grower."Full Name" IS $$订单 'café'$$;
COMMENT ON COLUMN grower.tier IS 'soon gone';
COMMENT ON COLUMN grower.tier IS NULL;

CREATE TABLE bed (site int, number int, grower_id int, spare int REFERENCES grower (id), PRIMARY KEY (site, number));
CREATE TABLE a_table_with_a_name_long_enough_to_be_cut_in_a_constraint (
    a_column_with_a_long_name_of_its_own int REFERENCES grower,
    twice int REFERENCES grower REFERENCES yard.gate,
    bed_site int, bed_number int,
    FOREIGN KEY (bed_site, bed_number) REFERENCES bed ON DELETE CASCADE
);
ALTER TABLE a_table_with_a_name_long_enough_to_be_cut_in_a_constraint
    DROP CONSTRAINT a_table_with_a_name_long_enou_a_column_with_a_long_name_of_fkey,
    DROP CONSTRAINT a_table_with_a_name_long_enough_to_be_cut_in_a_cons_twice_fkey1;
ALTER TABLE a_table_with_a_name_long_enough_to_be_cut_in_a_constraint RENAME TO planting;
ALTER TABLE bed ADD CONSTRAINT tended FOREIGN KEY (grower_id) REFERENCES grower NOT VALID, DROP COLUMN spare;
ALTER TABLE bed RENAME COLUMN number TO "Nº";
ALTER TABLE bed ADD FOREIGN KEY (gate) REFERENCES yard.gate, ADD gate int, ALTER gate SET NOT NULL;
ALTER TABLE bed RENAME CONSTRAINT bed_gate_fkey TO gated;
ALTER TABLE bed DROP CONSTRAINT gated, ADD COLUMN IF NOT EXISTS gate text, DROP COLUMN IF EXISTS nothing;
ALTER TABLE grower ALTER id TYPE bigint, ALTER "Full Name" DROP NOT NULL;
ALTER TABLE grower_id_seq RENAME TO growers_id_seq;
ALTER TABLE growers_id_seq OWNER TO CURRENT_USER;
ALTER TABLE IF EXISTS nowhere ADD x int;

CREATE TABLE crate (id int PRIMARY KEY, wide_id bigint);
CREATE TABLE lid (crate_id int REFERENCES crate);
CREATE UNIQUE INDEX crate_wide ON crate (wide_id);
ALTER TABLE crate DROP CONSTRAINT crate_pkey CASCADE;
ALTER TABLE crate ADD PRIMARY KEY USING INDEX crate_wide;

-- Copies, children and partitions
CREATE TABLE grower_plain (note text, LIKE grower);
CREATE TABLE grower_full (LIKE grower INCLUDING ALL, note text);
CREATE TABLE tool (id int PRIMARY KEY, kind text CHECK (kind IN ('hoe', 'rake')), weight real);
CREATE TABLE tool_old () INHERITS (tool);
CREATE TABLE power_tool (watts int, weight real NOT NULL) INHERITS (tool);
ALTER TABLE tool ADD maker text, DROP weight;
ALTER TABLE tool RENAME kind TO sort;
CREATE TABLE harvest (day date NOT NULL, grower_id bigint REFERENCES grower, site int, gate int, PRIMARY KEY (day, site))
    PARTITION BY RANGE (day);
CREATE TABLE harvest_1 PARTITION OF harvest FOR VALUES FROM ('2020-01-01') TO ('2021-01-01') PARTITION BY LIST (site);
CREATE TABLE harvest_1_a PARTITION OF harvest_1 (FOREIGN KEY (gate) REFERENCES yard.gate) DEFAULT;
CREATE TABLE harvest_2 (LIKE harvest);
ALTER TABLE harvest ATTACH PARTITION harvest_2 FOR VALUES FROM ('2021-01-01') TO ('2022-01-01');
ALTER TABLE harvest ADD kilos numeric;
ALTER TABLE harvest DETACH PARTITION harvest_2;
CREATE TABLE reading (taken timestamp, value real) PARTITION BY LIST (extract(year FROM taken));
CREATE TABLE scrap (id int) PARTITION BY HASH (id);
CREATE TABLE scrap_0 PARTITION OF scrap FOR VALUES WITH (MODULUS 1, REMAINDER 0);
DROP TABLE scrap;

-- Views and tables made from queries
CREATE VIEW tended_bed AS SELECT * FROM bed JOIN harvest USING (site, gate, grower_id);
CREATE VIEW yield (who, total) AS
    SELECT g."Full Name", sum(h.kilos), count(*), max(day), min(g.rank) + 1.5, 'x'::varchar(3), array_agg(h.site),
           coalesce(sum(rank), 0), (SELECT max(low) AS lowest FROM limits), CASE WHEN true THEN 'a' END, current_date
    FROM grower g LEFT JOIN harvest h ON h.grower_id = g.id GROUP BY 1;
CREATE OR REPLACE VIEW chain AS
    WITH RECURSIVE up (id, depth) AS (SELECT id, 0 FROM grower UNION ALL SELECT id, depth + 1 FROM up WHERE depth < 3)
    SELECT up.*, s.n, v.* FROM up, generate_series(1, 2) s (n), (VALUES (true, 'a')) v;
CREATE VIEW growing AS SELECT id FROM crate;
COMMENT ON COLUMN growing.id IS 'kept when replaced';
CREATE OR REPLACE VIEW growing AS SELECT id, tier FROM (SELECT rank AS id, tier FROM grower) g;
CREATE VIEW by_crate AS SELECT id FROM crate;
CREATE VIEW by_crate_again AS SELECT * FROM by_crate;
CREATE VIEW by_wide_id AS SELECT wide_id FROM crate;
ALTER TABLE crate DROP id CASCADE;
CREATE MATERIALIZED VIEW tiers AS SELECT DISTINCT tier, upper(tier) || '!' AS shout FROM grower WITH NO DATA;
ALTER MATERIALIZED VIEW tiers RENAME shout TO loud;
COMMENT ON MATERIALIZED VIEW tiers IS 'each tier';
CREATE TABLE snapshot (grower) AS SELECT id, tier FROM grower;
SELECT site, gate INTO snapshot_2 FROM bed;
CREATE FOREIGN DATA WRAPPER nothing;
CREATE SERVER far FOREIGN DATA WRAPPER nothing;
CREATE FOREIGN TABLE weather (day date NOT NULL, rain real) SERVER far;

-- Search paths, moves and drops
SET search_path TO "Old Stock", public;
CREATE TABLE bed (id int PRIMARY KEY, grower_id bigint REFERENCES grower, grade "Grade");
CREATE TABLE label (bed_id int REFERENCES bed);
CREATE VIEW labelled AS SELECT * FROM label;
SELECT pg_catalog.set_config('search_path', 'yard, Public', false);
CREATE TABLE shed (gate_id int REFERENCES gate, door int REFERENCES "Old Stock".bed);
RESET search_path;
ALTER SCHEMA "Old Stock" RENAME TO attic;
ALTER TABLE attic.label SET SCHEMA yard;
CREATE SCHEMA tip;
CREATE TABLE tip.heap (id int PRIMARY KEY);
ALTER TABLE yard.shed ADD heap_id int REFERENCES tip.heap;
CREATE VIEW heaps AS SELECT count(*) FROM tip.heap;
DROP SCHEMA tip CASCADE;
DROP TABLE IF EXISTS never_there;
CREATE TEMP TABLE scratch (id int);
CREATE TABLE IF NOT EXISTS lid (other int);
CREATE TABLE plot ();
SELECT AddGeometryColumn('', 'plot', 'shape', '26918', 'MULTIPOLYGON', 2);
SELECT AddGeometryColumn('plot', 'peak', 4326, 'POINT', 3);

-- Transactions, blocks, and text that only looks like DDL
BEGIN;
CREATE TABLE regretted (id int);
ROLLBACK;
BEGIN;
CREATE TABLE wanted (id int);
SAVEPOINT before;
DROP TABLE wanted;
ROLLBACK TO before;
COMMIT;
DO $$ BEGIN
    CREATE TYPE season AS ENUM ('spring', 'autumn');
EXCEPTION WHEN duplicate_object THEN null;
END $$;
DO $$ BEGIN
    IF NOT EXISTS (SELECT FROM pg_attribute WHERE attname = 'sown') THEN
        ALTER TABLE wanted ADD sown season, ADD FOREIGN KEY (id) REFERENCES yard.gate;
    END IF;
END $$;
CREATE FUNCTION make() RETURNS void LANGUAGE plpgsql AS $f$ BEGIN CREATE TABLE in_function (id int); END $f$;
CREATE FUNCTION one() RETURNS int BEGIN ATOMIC SELECT CASE WHEN true THEN 1 END; END;
/* CREATE TABLE in_comment (id int); /* nested; */ */
COPY grower (id, "Full Name") FROM stdin;
1	DROP TABLE grower; it's
\.
INSERT INTO grower (id, "Full Name") VALUES (2, 'CREATE TABLE in_string (id int);');
CREATE TABLE last_one (id int)
