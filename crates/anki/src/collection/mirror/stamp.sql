mod,
concat_ws(' ', scm, usn),
(select cast(val as integer) from config where key = 'lastUnburied'),
total_changes(),
coalesce((select cast(val as integer) from config where key = 'schedVer'), 1),
(select count() from config where key = 'ignoreAccentsInSearch' and cast(val as text) = 'true'),
(select cast(val as integer) from config where key = 'curDeck'),
coalesce((select cast(val as integer) from config where key = 'collapseTime'), 1200)
