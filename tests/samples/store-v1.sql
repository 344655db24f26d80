PRAGMA application_id = 1398033986;
PRAGMA user_version = 1;
BEGIN TRANSACTION;
CREATE TABLE answers (
        folder TEXT NOT NULL, title TEXT NOT NULL, key TEXT NOT NULL, body TEXT NOT NULL,
        PRIMARY KEY (folder, title, key)
    );
INSERT INTO "answers" VALUES('/notes','','0a6c327e567b','{"key": "0a6c327e567b", "about": "Where does the time go?", "digest": "205d2bfe57d0", "name": "where", "cell": "c2", "clicks": [{"proposals": ["Database: a new query misses an index"], "author": "user", "reason": "The slow log"}]}');
INSERT INTO "answers" VALUES('/notes','','b3e4c51cbe30','{"key": "b3e4c51cbe30", "about": "The slow log shows 41 queries per request.", "digest": "7b776e2b9dd2", "cell": "c3", "place": {"question": "0a6c327e567b", "proposal": "Database: a new query misses an index"}}');
CREATE TABLE events (
        session TEXT NOT NULL, position INTEGER NOT NULL, body TEXT NOT NULL,
        PRIMARY KEY (session, position)
    );
INSERT INTO "events" VALUES('e359f65592b6',0,'{"type":"thought","author":"user","number":1,"text":"Why did checkout latency triple on Tuesday?","cell":"c1"}');
INSERT INTO "events" VALUES('e359f65592b6',1,'{"type":"thought","author":"user","number":2,"text":"Where does the time go?","parents":["1"],"action":"delegate","proposals":["Network: cross-zone hops to the gateway","Database: a new query misses an index","Runtime: longer GC pauses"],"name":"where","cell":"c2"}');
INSERT INTO "events" VALUES('e359f65592b6',2,'{"type":"offer","author":"user","via":"click","thought":2,"proposals":["缓存: cold after the deploy"],"picks":true,"reason":"A hunch"}');
INSERT INTO "events" VALUES('e359f65592b6',3,'{"type":"score","author":"user","thought":2,"marks":[{"proposal":"2a","score":2.0},{"proposal":"2b","score":9.0,"evidence":"41 queries"},{"proposal":"2c","score":1.0},{"proposal":"2d","error":"KeyError: ''缓存''"}]}');
INSERT INTO "events" VALUES('e359f65592b6',4,'{"type":"pick","author":"user","via":"click","proposals":["2b"],"reason":"The slow log","seen":[["Network",2.0],["Database",9.0],["Runtime",1.0]]}');
INSERT INTO "events" VALUES('e359f65592b6',5,'{"type":"thought","author":"user","number":3,"text":"The slow log shows 41 queries per request.","parents":["2b"],"cell":"c3"}');
INSERT INTO "events" VALUES('e359f65592b6',6,'{"type":"thought","author":"user","number":4,"text":"What if it is GC after all? Pauses are flat at 8 ms, so no.","parents":["2c"],"line":"gc","placement":"branch","cell":"c4","asked":"branch=gc from=where.runtime"}');
INSERT INTO "events" VALUES('e359f65592b6',7,'{"type":"thought","author":"user","number":5,"text":"GC is ruled out; the query count is the cause.","parents":["3","4"],"placement":"merge","cell":"c5","asked":"merge=main gc"}');
INSERT INTO "events" VALUES('e359f65592b6',8,'{"type":"edit","author":"user","number":3,"text":"The slow log shows 41 queries for each request.","parents":["2b"],"cell":"c3"}');
INSERT INTO "events" VALUES('e359f65592b6',9,'{"type":"thought","author":"user","number":6,"text":"A false start.","parents":["5"]}');
INSERT INTO "events" VALUES('e359f65592b6',10,'{"type":"undo","author":"user","events":[9]}');
INSERT INTO "events" VALUES('e359f65592b6',11,'{"type":"note","author":"user","text":"Check the ORM."}');
INSERT INTO "events" VALUES('e359f65592b6',12,'{"type":"thought","author":"agent","via":"tool","number":7,"text":"It is 43 queries, not 41.","parents":["5"],"action":"done","revises":3,"layer":3,"confidence":0.8,"done_reason":"complete","stated":9,"estimate":12,"needs_more":true,"breaches":[{"code":"counter","message":"thoughtNumber should be 6, not 9: add one on every call, branches and revisions included."}]}');
INSERT INTO "events" VALUES('e359f65592b6',13,'{"type":"told","author":"agent","via":"tool"}');
INSERT INTO "events" VALUES('e359f65592b6',14,'{"type":"waive","author":"user","via":"click","thought":2}');
INSERT INTO "events" VALUES('e359f65592b6',15,'{"type":"echo","author":"server","via":"tool","thought":1,"text":"{\"thoughtNumber\": 1}"}');
INSERT INTO "events" VALUES('e359f65592b6',16,'{"type":"usage","author":"scripted","via":"model","thought":1,"prompt":120,"completion":40}');
CREATE TABLE sessions (
        id TEXT PRIMARY KEY, title TEXT NOT NULL, strict INTEGER NOT NULL, kind TEXT NOT NULL,
        folder TEXT NOT NULL, notebook TEXT NOT NULL, updated REAL NOT NULL, length INTEGER NOT NULL
    ) WITHOUT ROWID;
INSERT INTO "sessions" VALUES('e359f65592b6','Checkout latency',0,'notebook','/notes','',1798000000.0,17);
CREATE TABLE watchers (id TEXT PRIMARY KEY, folder TEXT NOT NULL, until REAL NOT NULL);
COMMIT;
