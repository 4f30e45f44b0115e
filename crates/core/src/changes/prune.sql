delete from changes
where finished
  and id < (select max(id) from changes)
  and id in (
    select id
    from (select id, at, sum(bytes) over (order by id desc) as total from changes)
    -- A clock that is years ahead makes every entry seem old, so age spares the latest.
    where (at < ?1 and id <= (select max(id) from changes) - 1000) or total > ?2
  )
