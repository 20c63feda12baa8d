CREATE FUNCTION grasp_internal_offered(relations oid[]) RETURNS oid[]
LANGUAGE c VOLATILE STRICT AS 'MODULE_PATHNAME', 'grasp_internal_offered_wrapper';

COMMENT ON FUNCTION grasp_internal_offered IS 'Internal: those of the relations that grasp may show to this role';
