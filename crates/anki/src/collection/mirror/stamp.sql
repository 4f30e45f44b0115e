concat_ws(' ', mod, scm, usn),
(select cast(val as integer) from config where key = 'lastUnburied'),
total_changes(),
coalesce((select cast(val as integer) from config where key = 'schedVer'), 1),
(select count() from config where key = 'ignoreAccentsInSearch' and cast(val as text) = 'true')
