CREATE EXTENSION grasp;

\echo
\echo Question: :question
SELECT grasp_prune(:'question') AS answer \gset

\pset footer off
\echo
SELECT t ->> 'name' AS "table", round((t -> 'score')::numeric, 2) AS score, t ->> 'reason' AS reason,
       (SELECT string_agg(c ->> 'name', ', ') FROM jsonb_array_elements(t -> 'columns') c) AS columns
FROM jsonb_array_elements(:'answer'::jsonb -> 'tables') t;

SELECT j ->> 'condition' AS "join", j ->> 'kind' AS kind
FROM jsonb_array_elements(:'answer'::jsonb -> 'joins') j;

SELECT format('Kept %s of %s tables. The whole answer, as grasp_prune returns it:',
              jsonb_array_length(:'answer'::jsonb -> 'tables'), count(*)) AS summary
FROM pg_tables WHERE schemaname = 'public' \gset
\echo :summary
\echo :answer
