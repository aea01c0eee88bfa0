-- An `id` column holds a board's number in its high bits and a seq in its low 40.
--
-- When SQLite moves rows between pages it can leave a copy behind, which `secure_delete` never clears.
-- It does not move overflow pages, so a `spacer` of one page goes before each key that must be destroyable.

CREATE TABLE settings (name TEXT PRIMARY KEY, value BLOB NOT NULL) WITHOUT ROWID;

CREATE TABLE boards (
    no INTEGER PRIMARY KEY,
    id BLOB NOT NULL UNIQUE,
    name TEXT,
    direct BLOB,
    listed INTEGER NOT NULL DEFAULT 0,
    abandoned_by BLOB,
    pin BLOB,
    tip INTEGER NOT NULL DEFAULT 0,
    head BLOB NOT NULL DEFAULT (zeroblob(32)),
    relay_end INTEGER NOT NULL DEFAULT 0,
    applied INTEGER NOT NULL DEFAULT 0,
    stopped TEXT
);

-- What has been verified.
CREATE TABLE logs (board INTEGER PRIMARY KEY, log BLOB NOT NULL);
CREATE TABLE records (id INTEGER PRIMARY KEY, role INTEGER NOT NULL, stamped BLOB NOT NULL);
CREATE TABLE records_with_files (id INTEGER PRIMARY KEY);
CREATE TABLE wrap_keys (device BLOB NOT NULL UNIQUE, key BLOB NOT NULL);
-- This member's devices that any board has shown revoked.
CREATE TABLE revocations (device BLOB, signer BLOB, PRIMARY KEY (device, signer)) WITHOUT ROWID;
-- Whom this device first knew by each handle. A replay leaves it alone.
CREATE TABLE first_holders (board INTEGER, handle TEXT, member BLOB NOT NULL, PRIMARY KEY (board, handle)) WITHOUT ROWID;
CREATE TABLE statements (no INTEGER PRIMARY KEY, statement BLOB NOT NULL);

-- `reached`: a later key that this device holds opens this one.
-- `missed`: the first record that could not be read for want of it.
CREATE TABLE epochs (
    board INTEGER, epoch INTEGER, commitment BLOB NOT NULL, links BLOB NOT NULL,
    key BLOB, reached INTEGER NOT NULL DEFAULT 0, missed INTEGER,
    UNIQUE (board, epoch)
);
CREATE INDEX epochs_unreached ON epochs (board) WHERE NOT reached;

-- What the records mean. A replay builds these again.
CREATE TABLE operations (board INTEGER, key BLOB, seq INTEGER NOT NULL, PRIMARY KEY (board, key)) WITHOUT ROWID;
-- `tag`: the author's session, empty for none. `name`: what a task, document or setting is found by.
CREATE TABLE entries (
    id INTEGER PRIMARY KEY, time INTEGER NOT NULL, type TEXT NOT NULL, state TEXT NOT NULL,
    author BLOB NOT NULL, device BLOB NOT NULL, tag BLOB NOT NULL, agent INTEGER NOT NULL, device_name TEXT,
    session TEXT, reply_to INTEGER, thread INTEGER, links TEXT, sealing BLOB, hidden INTEGER NOT NULL,
    edited INTEGER NOT NULL, name TEXT, title TEXT, text TEXT NOT NULL, extra TEXT
);
CREATE INDEX entries_replies ON entries (reply_to) WHERE reply_to IS NOT NULL;
CREATE INDEX entries_threads ON entries (thread) WHERE thread IS NOT NULL;
CREATE INDEX entries_named ON entries (name) WHERE name IS NOT NULL;
CREATE INDEX entries_sealed ON entries (id) WHERE sealing IS NOT NULL;
CREATE VIRTUAL TABLE words USING fts5 (folded, content = '', columnsize = 0, tokenize = 'ascii');
INSERT INTO words (words, rank) VALUES ('secure-delete', 1);
-- A page of records makes one segment, and each word is merged fewer times.
INSERT INTO words (words, rank) VALUES ('hashsize', 16000000);
INSERT INTO words (words, rank) VALUES ('automerge', 8);
CREATE VIRTUAL TABLE vocabulary USING fts5vocab (words, instance);
-- Events that hold a text of `target`, or with seq 0 there, of no entry. Those that counted have a `version`.
CREATE TABLE revisions (id INTEGER PRIMARY KEY, target INTEGER NOT NULL, version INTEGER, readable INTEGER NOT NULL DEFAULT 0);
CREATE INDEX revisions_readable ON revisions (target, version) WHERE readable;
CREATE INDEX revisions_of ON revisions (target, version);
CREATE TABLE acts (target INTEGER, id INTEGER, PRIMARY KEY (target, id)) WITHOUT ROWID;
-- The columns before `work` repeat parts of it, for the indexes. Lists go by `rank`.
CREATE TABLE work (
    id INTEGER PRIMARY KEY, board INTEGER NOT NULL, type TEXT NOT NULL, status TEXT NOT NULL, rank INTEGER NOT NULL,
    changed INTEGER NOT NULL, assignee BLOB, parent INTEGER, holder BLOB, until INTEGER, work BLOB NOT NULL
);
CREATE INDEX work_listed ON work (board, type, status, rank);
CREATE INDEX work_changed ON work (board, type, changed);
CREATE INDEX work_assigned ON work (board, assignee, type, status, rank) WHERE assignee IS NOT NULL;
CREATE INDEX work_children ON work (parent) WHERE parent IS NOT NULL;
CREATE INDEX work_timed ON work (board) WHERE type IN ('schedule', 'trigger') AND status = 'current';
CREATE INDEX work_asked ON work (assignee, until) WHERE type = 'approval' AND status = 'open';
CREATE INDEX work_leased ON work (holder, until) WHERE holder IS NOT NULL;
CREATE TABLE dependents (target INTEGER, id INTEGER, PRIMARY KEY (target, id)) WITHOUT ROWID;
CREATE TABLE marks (board INTEGER, mark BLOB, seq INTEGER, PRIMARY KEY (board, mark)) WITHOUT ROWID;
-- Why events of this member's did not count.
CREATE TABLE losses (id INTEGER PRIMARY KEY, loss BLOB NOT NULL);
-- Each session's latest event, and the one with its status.
CREATE TABLE sessions (board INTEGER, tag BLOB, member BLOB, seq INTEGER NOT NULL, status INTEGER, PRIMARY KEY (board, tag, member)) WITHOUT ROWID;
-- Each member's latest event.
CREATE TABLE activity (board INTEGER, member BLOB, seq INTEGER NOT NULL, PRIMARY KEY (board, member)) WITHOUT ROWID;
CREATE TABLE reactions (id INTEGER PRIMARY KEY, target INTEGER NOT NULL, member BLOB NOT NULL, emoji TEXT NOT NULL);
CREATE INDEX reactions_to ON reactions (target);
CREATE TABLE handles (board INTEGER, member BLOB, handle TEXT, PRIMARY KEY (board, member), UNIQUE (board, handle)) WITHOUT ROWID;
CREATE TABLE invites (board INTEGER, key BLOB, handle TEXT NOT NULL, PRIMARY KEY (board, key)) WITHOUT ROWID;
-- Entries for this member. An empty session is the person. `letter`: it is mail that was sent to them.
CREATE TABLE mail (id INTEGER, session BLOB, letter INTEGER NOT NULL, PRIMARY KEY (id, session)) WITHOUT ROWID;
CREATE INDEX mail_letters ON mail (id, session) WHERE letter;
-- Lasting seals to this member. `checked`: the home record up to which every device can open it.
-- `unread`: it is an own post that this device has not been able to open yet.
CREATE TABLE seals (id INTEGER PRIMARY KEY, checked INTEGER NOT NULL DEFAULT 0, unread INTEGER NOT NULL);
CREATE INDEX seals_unchecked ON seals (checked);
CREATE INDEX seals_unread ON seals (id) WHERE unread;
CREATE TABLE openings (
    id INTEGER PRIMARY KEY, target INTEGER NOT NULL, device BLOB NOT NULL, op BLOB NOT NULL, name TEXT,
    time INTEGER NOT NULL, UNIQUE (target, device)
);
CREATE TABLE agents (board INTEGER, member BLOB, device BLOB, name TEXT NOT NULL, PRIMARY KEY (board, member, device)) WITHOUT ROWID;

-- Keys that can be destroyed. A replay leaves them alone, since nothing could bring them back.
-- `published`: the record that holds the public half. `used`: the first seal that may be wrapped to it.
CREATE TABLE short_keys (
    board INTEGER NOT NULL, published INTEGER, used INTEGER, public BLOB NOT NULL,
    spacer BLOB DEFAULT (zeroblob(4096)), key BLOB NOT NULL
);
-- A burnt seal keeps its row, without a key. `claim`: the operation by which this home opens it.
CREATE TABLE payload_keys (id INTEGER PRIMARY KEY, expires INTEGER, claim BLOB, spacer BLOB DEFAULT (zeroblob(4096)), key BLOB);
CREATE INDEX payload_keys_expiring ON payload_keys (expires) WHERE key IS NOT NULL;
-- Uploads that were cut short. `source` tells the file, unchanged, from any other.
CREATE TABLE uploads (
    source BLOB NOT NULL UNIQUE, file BLOB NOT NULL, started INTEGER NOT NULL,
    spacer BLOB DEFAULT (zeroblob(4096)), key BLOB NOT NULL
);

-- From the home board.
CREATE TABLE device_names (device BLOB PRIMARY KEY, name TEXT NOT NULL) WITHOUT ROWID;
CREATE TABLE contacts (member BLOB PRIMARY KEY, standing BLOB NOT NULL) WITHOUT ROWID;
CREATE TABLE home_pointers (key BLOB PRIMARY KEY, pointer BLOB NOT NULL) WITHOUT ROWID;
CREATE TABLE seal_keys (board BLOB, seq INTEGER, key BLOB, PRIMARY KEY (board, seq, key)) WITHOUT ROWID;

-- This device's own.
-- `greeted`: the reader has read the board at least once. `mailed`: its mailbox has delivered up to here.
CREATE TABLE positions (
    board INTEGER, session BLOB, seq INTEGER NOT NULL DEFAULT 0, greeted INTEGER NOT NULL DEFAULT 0,
    mailed INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (board, session)
) WITHOUT ROWID;
-- Entries past a reader's position that it has been shown all the same.
CREATE TABLE seen (session BLOB, id INTEGER, PRIMARY KEY (session, id)) WITHOUT ROWID;
-- How far this device has looked for what fires a trigger.
CREATE TABLE watched (id INTEGER PRIMARY KEY, seq INTEGER NOT NULL);
CREATE TABLE folders (path BLOB PRIMARY KEY, board INTEGER NOT NULL) WITHOUT ROWID;
-- `first`: the number of its first intent. `deferred`: its command has ended, saying that it was saved.
CREATE TABLE jobs (
    no INTEGER PRIMARY KEY AUTOINCREMENT, what TEXT NOT NULL, saved INTEGER NOT NULL, source BLOB,
    first INTEGER NOT NULL, deferred INTEGER NOT NULL DEFAULT 0
);
CREATE TABLE outbox (
    no INTEGER PRIMARY KEY, job INTEGER NOT NULL, board INTEGER NOT NULL, op BLOB NOT NULL UNIQUE,
    class INTEGER NOT NULL, secret INTEGER NOT NULL, spacer BLOB, intent BLOB NOT NULL
);
CREATE INDEX outbox_by_job ON outbox (job);
CREATE INDEX outbox_by_class ON outbox (class, board, job);
CREATE TRIGGER job_done AFTER DELETE ON outbox WHEN NOT EXISTS (SELECT 1 FROM outbox WHERE job = old.job)
BEGIN DELETE FROM jobs WHERE no = old.job; END;
