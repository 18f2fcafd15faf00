ALTER TABLE tethers RENAME TO keepers;
ALTER TABLE instances RENAME COLUMN tether TO keeper;
ALTER TABLE tasks RENAME COLUMN twin_key TO duplicate_key;

UPDATE tasks SET plan = json_remove(json_set(plan, '$.keeper', json_extract(plan, '$.tether')), '$.tether')
WHERE json_type(plan, '$.tether') IS NOT NULL;
UPDATE tasks SET plan = json_remove(json_set(plan, '$.run_spec', json_extract(plan, '$.ticket')), '$.ticket')
WHERE json_type(plan, '$.ticket') IS NOT NULL;
