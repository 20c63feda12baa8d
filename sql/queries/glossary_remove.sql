-- Removes the entries whose ids are in $1, a JSON array.
DELETE FROM grasp_internal.glossary WHERE id = ANY (ARRAY(SELECT json_array_elements_text($1::json)))
