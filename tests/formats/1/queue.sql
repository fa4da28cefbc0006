BEGIN TRANSACTION;
CREATE TABLE claims (
    number INTEGER PRIMARY KEY,
    run INTEGER NOT NULL REFERENCES runs,
    key TEXT NOT NULL,
    group_name TEXT NOT NULL,
    admitted INTEGER NOT NULL,
    released INTEGER NOT NULL DEFAULT 0,
    cancellation TEXT NOT NULL,
    UNIQUE (run, key));
INSERT INTO "claims" VALUES(1,2,'','LOCAL/PROJECT:SAMPLE',1,0,'');
CREATE TABLE jobs (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    run INTEGER NOT NULL REFERENCES runs,
    key TEXT NOT NULL,
    job_id TEXT NOT NULL,
    name TEXT NOT NULL,
    state TEXT NOT NULL,
    result TEXT,
    queued_at TEXT NOT NULL,
    started_at TEXT,
    completed_at TEXT, assignment TEXT, origin TEXT,
    UNIQUE (run, key));
INSERT INTO "jobs" VALUES(1,1,'failed','failed','failed','completed','{"conclusion":"failure","digest":{"explanation":"","failure_captures":["KeyError: sample"],"failure_context":[],"failure_lines":["KeyError: sample"],"rule":"python:exception","step":"Boil"},"environment_url":"","outputs":[],"reason":"The step \"Boil\" failed: Process completed with exit code 1."}','2026-12-25T20:25:23.1256828Z','2026-12-25T20:25:23.1342671Z','2026-12-25T20:25:31.4250780Z',NULL,NULL);
INSERT INTO "jobs" VALUES(2,2,'queued','queued','queued','queued',NULL,'2026-12-25T20:25:26.3112397Z',NULL,NULL,NULL,NULL);
CREATE TABLE runs (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    submission TEXT,
    conclusion TEXT, key TEXT);
INSERT INTO "runs" VALUES(1,NULL,'failure','36239650e74622d63edb9063');
INSERT INTO "runs" VALUES(2,'{"files":[{"commit":"","reference":"b.yml","text":"on: push\nconcurrency: sample\njobs:\n  queued: {runs-on: x, steps: [{run: ''echo \"queued with ${{ secrets.WORD }}\"''}]}\n"}],"format":1,"github":{"members":[["repository","local/project"],["repository_owner","local"],["ref","refs/heads/main"],["ref_name","main"],["ref_type","branch"],["ref_protected",false],["sha","0000000000000000000000000000000000000000"],["head_ref",""],["base_ref",""],["actor","root"],["triggering_actor","root"],["workflow","b.yml"],["workflow_ref","local/project/b.yml@refs/heads/main"],["workflow_sha","0000000000000000000000000000000000000000"],["run_attempt","1"],["retention_days","90"],["server_url","https://github.com"],["api_url","https://api.github.com"],["graphql_url","https://api.github.com/graphql"],["event_name","push"],["event",{"members":[["repository",{"members":[["full_name","local/project"],["name","project"],["owner",{"members":[["login","local"]]}]]}],["ref","refs/heads/main"],["after","0000000000000000000000000000000000000000"]]}]]},"inputs":[],"only_job":"","only_matrix":[],"private_paths":[],"secrets":[["WORD","not-a-secret"]],"variables":[],"working_tree":"/tmp/project"}',NULL,'3c7d1e60d9539ff7d96e7dd3');
CREATE INDEX jobs_by_state ON jobs (state, number);
CREATE INDEX claims_by_group ON claims (group_name, number) WHERE NOT released;
CREATE UNIQUE INDEX jobs_by_assignment ON jobs (assignment);
CREATE UNIQUE INDEX runs_by_key ON runs (key);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('runs',2);
INSERT INTO "sqlite_sequence" VALUES('jobs',2);
COMMIT;
PRAGMA user_version = 3;
