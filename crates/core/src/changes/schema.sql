create table changes (
  id integer primary key autoincrement,
  at integer not null, -- milliseconds since 1970
  client text not null,
  tool text not null,
  summary text not null,
  undoes integer,
  finished integer not null,
  bytes integer not null
);
create index unfinished on changes (id) where not finished;
create index undone on changes (undoes) where undoes is not null;

-- Apart from its entry, so that listing or finishing one does not touch a large record.
create table records (id integer primary key, json text not null);
create trigger drop_record after delete on changes begin
  delete from records where id = old.id;
end;

create table tokens (
  token text primary key,
  expires_at integer not null,
  proposal text, -- null once spent
  change_id integer
);

pragma user_version = 1;
