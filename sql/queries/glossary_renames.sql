-- [old name, new name, time] for each rename.
SELECT json_build_array(old_name, new_name, (extract(epoch FROM renamed_at) * 1000000)::int8)::text
FROM grasp_internal.renames
