delete from changes
where finished
  and id < (select max(id) from changes)
  and id in (
    select id
    from (select id, at, sum(bytes) over (order by id desc) as total from changes)
    where at < ?1 or total > ?2
  )
