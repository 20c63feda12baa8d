-- The rules engine has no scores, so its whole answer can be compared.
CREATE TABLE district (id int PRIMARY KEY, name text, area_km real);
CREATE TABLE office (id int PRIMARY KEY, district_id int REFERENCES district,
                     size text CHECK (size IN ('small', 'large')));
CREATE TABLE product (id int PRIMARY KEY);
COMMENT ON TABLE office IS 'where we sell';

SELECT jsonb_pretty(grasp_prune('offices per district', engine => 'rules')) \g (format=unaligned tuples_only)
SELECT * FROM grasp_explain('list the offices', engine => 'rules', max_depth => 1);

SELECT grasp_prune('');
SELECT grasp_prune('offices', engine => 'magic');
SELECT grasp_prune('offices', schemas => '{nowhere}');
SELECT grasp_prune('offices', max_tables => 0);
SELECT grasp_prune('offices', include_tables => '{pg_class}');
