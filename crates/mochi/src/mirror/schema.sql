create table objects (
  kind text not null,
  id text not null,
  revision integer not null, -- rises with each change, so a process loads only what is new to it
  seen_at integer not null, -- milliseconds since 1970, as are all times here
  first_seen_at integer not null,
  json text, -- null once the object is gone
  primary key (kind, id)
);
create index changed on objects (revision);

create table status (
  identity integer not null, -- differs for each file ever made
  revision integer not null,
  as_of integer, -- when the last complete scan began
  fresh_from integer,
  demanded_at integer not null,
  scan_began integer, -- null unless a scan is unfinished
  bookmark text
);
insert into status values (random(), 0, null, null, 0, null, null);

pragma user_version = 1;
