-- One JSON object for each entry of the kind $1 with the phrase $2; NULL stands for any.
SELECT json_build_object('id', id, 'kind', kind, 'phrase', phrase, 'body', body, 'names', names,
                         'added_by', added_by, 'added_at', added_at,
                         'time', (extract(epoch FROM added_at) * 1000000)::int8)::text
FROM grasp_internal.glossary
WHERE ($1 IS NULL OR kind = $1) AND ($2 IS NULL OR lower(phrase) = lower($2))
ORDER BY added_at, id
