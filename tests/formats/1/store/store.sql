BEGIN TRANSACTION;
CREATE TABLE entries (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    kind TEXT NOT NULL,
    repository TEXT NOT NULL,
    scope TEXT NOT NULL,
    name TEXT NOT NULL,
    version TEXT NOT NULL,
    run_id TEXT NOT NULL,
    owner TEXT NOT NULL,
    content_type TEXT NOT NULL,
    whole INTEGER NOT NULL DEFAULT 0,
    size INTEGER NOT NULL DEFAULT 0,
    digest TEXT,
    created_at TEXT,
    used_at TEXT,
    expires_at TEXT NOT NULL,
    gone_at TEXT NOT NULL);
INSERT INTO "entries" VALUES(1,'artifact','local/project','36239650e74622d63edb9063','notes','','1','36239650e74622d63edb9063/local-1','application/zip',1,141,'sha256:97f9371f74a0e384f236ee9c373b56c766e88d26c9fe89d87ff8ec9eab36de52','2026-12-25T20:25:25.1419454Z','2026-12-25T20:25:25.1419454Z','','never');
CREATE INDEX entries_by_name ON entries (scope, name);
CREATE INDEX entries_by_end ON entries (gone_at);
CREATE INDEX uploads_by_owner ON entries (owner) WHERE NOT whole;
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('entries',1);
COMMIT;
PRAGMA user_version = 1;
