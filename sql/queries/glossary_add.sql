-- Stores the entry in $1, a JSON object.
INSERT INTO grasp_internal.glossary (id, kind, phrase, body, names, added_by, added_at)
SELECT encode(sha256(convert_to(kind || lower(phrase) || names::text, getdatabaseencoding())), 'hex'),
       kind, phrase, body, names, added_by, clock_timestamp()
FROM json_populate_record(NULL::grasp_internal.glossary, $1::json)
ON CONFLICT (id) DO UPDATE
SET phrase = excluded.phrase, body = excluded.body, added_by = excluded.added_by, added_at = excluded.added_at
