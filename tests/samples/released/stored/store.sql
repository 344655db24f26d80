PRAGMA journal_mode = wal;
PRAGMA application_id = 1398033986;
PRAGMA user_version = 1;
BEGIN TRANSACTION;
CREATE TABLE answers (
        folder TEXT NOT NULL, title TEXT NOT NULL, key TEXT NOT NULL, body TEXT NOT NULL,
        PRIMARY KEY (folder, title, key)
    );
INSERT INTO "answers" VALUES('{folder}','Latency','0054a25683de','{"key": "0054a25683de", "about": "Where?", "digest": "34d5fb32ee95", "name": "where", "cell": "c2", "clicks": [{"proposals": ["Database: an index"], "author": "Night shift", "reason": "It''s in the slow log", "seen": [["Network", 13.0], ["Database", 18.0], ["GC", 2.0]]}, {"proposals": ["Network: hops"], "author": "Night shift", "reason": "The gateway moved too", "seen": [["Network", 13.0], ["Database", 18.0], ["GC", 2.0]]}]}');
INSERT INTO "answers" VALUES('{folder}','Latency','4b102cccd6d6','{"key": "4b102cccd6d6", "about": "Which hop?", "digest": "6b7ffe471c18", "cell": "c5", "options": [{"text": "\u7f13\u5b58: cold after the deploy", "author": "Night shift"}], "clicks": [{"proposals": ["\u7f13\u5b58: cold after the deploy"], "author": "Night shift", "reason": "A hunch"}], "place": {"question": "0054a25683de", "proposal": "Network: hops", "after_click": true}}');
INSERT INTO "answers" VALUES('{folder}','Latency','59647209ea44','{"key": "59647209ea44", "about": "How do we warm it?", "digest": "2bb57f13170b", "name": "fix", "cell": "c6", "clicks": [{"proposals": ["Replay"], "author": "Night shift", "reason": "typed first", "via": "user"}, {"proposals": ["Preload"], "author": "Night shift", "reason": "Clicked over the typed pick"}], "overruled": [["replay"]]}');
INSERT INTO "answers" VALUES('{folder}','Latency','9e0f61ff8c3f','{"key": "9e0f61ff8c3f", "about": "Which keys?", "digest": "fcbababd6cc6", "cell": "c8", "clicks": [{"proposals": ["Carts", "Prices"], "author": "Night shift", "reason": "Both are hot"}]}');
INSERT INTO "answers" VALUES('{folder}','Latency','5b4e35dafafd','{"key": "5b4e35dafafd", "about": "The slow log shows 41 queries per request.", "digest": "7b776e2b9dd2", "cell": "c4", "place": {"question": "0054a25683de", "proposal": "Database: an index"}}');
INSERT INTO "answers" VALUES('{folder}','Build','c949b4e86ce0','{"key": "c949b4e86ce0", "about": "How do we halve the build time?", "digest": "67b66690bb52", "cell": "c2", "run": [{"type": "usage", "author": "scripted", "via": "model", "thought": 1, "prompt": 80, "completion": 26, "estimated": true}, {"type": "thought", "author": "scripted", "via": "model", "number": 2, "text": "A scripted step.", "parents": ["1"], "action": "delegate", "proposals": ["Cache: scripted", "Split: scripted", "Prune: scripted"], "run": 1}, {"type": "pick", "author": "Night shift", "via": "click", "proposals": ["2b"], "reason": "The cheapest to try"}, {"type": "usage", "author": "scripted", "via": "model", "thought": 1, "prompt": 114, "completion": 28, "estimated": true}, {"type": "thought", "author": "scripted", "via": "model", "number": 3, "text": "A scripted step.", "parents": ["2b"], "action": "delegate", "proposals": ["By test: scripted", "By package: scripted", "By hour: scripted"], "run": 1}, {"type": "pick", "author": "Night shift", "via": "click", "proposals": ["3c"], "reason": "It needs no new machine"}, {"type": "usage", "author": "scripted", "via": "model", "thought": 1, "prompt": 108, "completion": 17, "estimated": true}, {"type": "thought", "author": "scripted", "via": "model", "number": 4, "text": "A scripted conclusion: By hour.", "parents": ["3c"], "action": "done", "confidence": 0.7, "done_reason": "complete", "run": 1}]}');
CREATE TABLE events (
        session TEXT NOT NULL, position INTEGER NOT NULL, body TEXT NOT NULL,
        PRIMARY KEY (session, position)
    );
INSERT INTO "events" VALUES('f03e36ef85e6',0,'{"type":"thought","author":"Night shift","number":1,"text":"Why did checkout latency triple on Tuesday?","cell":"c1"}');
INSERT INTO "events" VALUES('f03e36ef85e6',1,'{"type":"thought","author":"Night shift","number":2,"text":"Where?","parents":["1"],"action":"delegate","proposals":["Network: hops","Database: an index","GC"],"name":"where","cell":"c2"}');
INSERT INTO "events" VALUES('f03e36ef85e6',2,'{"type":"score","author":"Night shift","thought":2,"marks":[{"proposal":"2a","score":13.0,"evidence":"letters of 2a"},{"proposal":"2b","score":18.0,"evidence":"letters of 2b"},{"proposal":"2c","score":2.0,"evidence":"letters of 2c"}]}');
INSERT INTO "events" VALUES('f03e36ef85e6',3,'{"type":"pick","author":"Night shift","via":"click","proposals":["2b"],"reason":"It''s in the slow log","seen":[["Network",13.0],["Database",18.0],["GC",2.0]]}');
INSERT INTO "events" VALUES('f03e36ef85e6',4,'{"type":"thought","author":"Night shift","number":3,"text":"The slow log shows 14 queries per request.","parents":["2b"],"cell":"c4"}');
INSERT INTO "events" VALUES('f03e36ef85e6',5,'{"type":"pick","author":"Night shift","via":"click","proposals":["2a"],"reason":"The gateway moved too","seen":[["Network",13.0],["Database",18.0],["GC",2.0]]}');
INSERT INTO "events" VALUES('f03e36ef85e6',6,'{"type":"thought","author":"Night shift","number":4,"text":"Which hop?","parents":["2a"],"action":"delegate","proposals":["Gateway","Proxy","DNS"],"cell":"c5"}');
INSERT INTO "events" VALUES('f03e36ef85e6',7,'{"type":"offer","author":"Night shift","via":"click","thought":4,"proposals":["缓存: cold after the deploy"],"picks":true,"reason":"A hunch"}');
INSERT INTO "events" VALUES('f03e36ef85e6',8,'{"type":"thought","author":"Night shift","number":5,"text":"How do we warm it?","parents":["4d"],"action":"delegate","proposals":["Replay","Preload","Wait"],"name":"fix","cell":"c6"}');
INSERT INTO "events" VALUES('f03e36ef85e6',9,'{"type":"pick","author":"Night shift","proposals":["5a"],"reason":"typed first"}');
INSERT INTO "events" VALUES('f03e36ef85e6',10,'{"type":"pick","author":"Night shift","via":"click","proposals":["5b"],"reason":"Clicked over the typed pick"}');
INSERT INTO "events" VALUES('f03e36ef85e6',11,'{"type":"thought","author":"Night shift","number":6,"text":"Which keys?","parents":["5b"],"action":"explore","proposals":["Prices","Stock","Carts"],"cell":"c8"}');
INSERT INTO "events" VALUES('f03e36ef85e6',12,'{"type":"pick","author":"Night shift","via":"click","proposals":["6c","6a"],"reason":"Both are hot"}');
INSERT INTO "events" VALUES('f03e36ef85e6',13,'{"type":"pick","author":"Night shift","via":"click","proposals":["6b"],"reason":"A slip"}');
INSERT INTO "events" VALUES('f03e36ef85e6',14,'{"type":"undo","author":"Night shift","via":"click","events":[13]}');
INSERT INTO "events" VALUES('f03e36ef85e6',15,'{"type":"thought","author":"Night shift","number":7,"text":"A false start.","parents":["6c"],"cell":"c9"}');
INSERT INTO "events" VALUES('f03e36ef85e6',16,'{"type":"undo","author":"Night shift","events":[15]}');
INSERT INTO "events" VALUES('f03e36ef85e6',17,'{"type":"thought","author":"Night shift","number":8,"text":"Pauses are flat at 8 ms.","parents":["2c"],"line":"gc","placement":"branch","cell":"c11","asked":"branch=gc from=where.gc"}');
INSERT INTO "events" VALUES('f03e36ef85e6',18,'{"type":"thought","author":"Night shift","number":9,"text":"Preload the cache.","parents":["6","8"],"placement":"merge","action":"done","confidence":0.9,"done_reason":"sufficient","cell":"c12","asked":"merge="}');
INSERT INTO "events" VALUES('f03e36ef85e6',19,'{"type":"edit","author":"Night shift","number":3,"text":"The slow log shows 41 queries per request.","parents":["2b"],"cell":"c4"}');
INSERT INTO "events" VALUES('17d7e962bd8c',0,'{"type":"thought","author":"Night shift","number":1,"text":"How do we halve the build time?","cell":"c2"}');
INSERT INTO "events" VALUES('17d7e962bd8c',1,'{"type":"usage","author":"scripted","via":"model","thought":1,"prompt":80,"completion":26,"estimated":true}');
INSERT INTO "events" VALUES('17d7e962bd8c',2,'{"type":"thought","author":"scripted","via":"model","number":2,"text":"A scripted step.","parents":["1"],"action":"delegate","proposals":["Cache: scripted","Split: scripted","Prune: scripted"],"run":1,"estimate":3}');
INSERT INTO "events" VALUES('17d7e962bd8c',3,'{"type":"pick","author":"Night shift","via":"click","proposals":["2b"],"reason":"The cheapest to try"}');
INSERT INTO "events" VALUES('17d7e962bd8c',4,'{"type":"usage","author":"scripted","via":"model","thought":1,"prompt":114,"completion":28,"estimated":true}');
INSERT INTO "events" VALUES('17d7e962bd8c',5,'{"type":"thought","author":"scripted","via":"model","number":3,"text":"A scripted step.","parents":["2b"],"action":"delegate","proposals":["By test: scripted","By package: scripted","By hour: scripted"],"run":1,"estimate":4}');
INSERT INTO "events" VALUES('17d7e962bd8c',6,'{"type":"pick","author":"Night shift","via":"click","proposals":["3c"],"reason":"It needs no new machine"}');
INSERT INTO "events" VALUES('17d7e962bd8c',7,'{"type":"usage","author":"scripted","via":"model","thought":1,"prompt":108,"completion":17,"estimated":true}');
INSERT INTO "events" VALUES('17d7e962bd8c',8,'{"type":"thought","author":"scripted","via":"model","number":4,"text":"A scripted conclusion: By hour.","parents":["3c"],"action":"done","confidence":0.7,"done_reason":"complete","run":1,"estimate":4}');
INSERT INTO "events" VALUES('6ae358da8cec',0,'{"type":"thought","author":"test-agent","via":"tool","number":1,"text":"Which store?","action":"delegate","proposals":["Postgres: one more service","SQLite: one file","Redis: in memory"],"estimate":1}');
INSERT INTO "events" VALUES('6ae358da8cec',1,'{"type":"note","author":"user","text":"Keep it simple."}');
INSERT INTO "events" VALUES('6ae358da8cec',2,'{"type":"pick","author":"user","proposals":["1b"],"reason":"one file is enough"}');
INSERT INTO "events" VALUES('6ae358da8cec',3,'{"type":"told","author":"test-agent","via":"tool"}');
INSERT INTO "events" VALUES('6ae358da8cec',4,'{"type":"thought","author":"test-agent","via":"tool","number":2,"text":"One table.","parents":["1b"],"estimate":2}');
INSERT INTO "events" VALUES('6ae358da8cec',5,'{"type":"thought","author":"test-agent","via":"tool","number":3,"text":"Two tables.","parents":["2"],"revises":2,"estimate":3}');
INSERT INTO "events" VALUES('6ae358da8cec',6,'{"type":"thought","author":"test-agent","via":"tool","number":4,"text":"Or Redis?","parents":["1"],"line":"redis","placement":"branch","estimate":4}');
INSERT INTO "events" VALUES('6ae358da8cec',7,'{"type":"thought","author":"test-agent","via":"tool","number":5,"text":"SQLite.","parents":["3"],"action":"done","confidence":0.8,"done_reason":"complete","estimate":5}');
CREATE TABLE sessions (
        id TEXT PRIMARY KEY, title TEXT NOT NULL, strict INTEGER NOT NULL, kind TEXT NOT NULL,
        folder TEXT NOT NULL, notebook TEXT NOT NULL, updated REAL NOT NULL, length INTEGER NOT NULL
    ) WITHOUT ROWID;
INSERT INTO "sessions" VALUES('17d7e962bd8c','Build',0,'notebook','{folder}','',1.79831911820290327066e+09,9);
INSERT INTO "sessions" VALUES('6ae358da8cec','',0,'agent','{folder}','',1.79831912126408481602e+09,8);
INSERT INTO "sessions" VALUES('f03e36ef85e6','Latency',0,'notebook','{folder}','',1.79831911815702414508e+09,20);
CREATE TABLE watchers (id TEXT PRIMARY KEY, folder TEXT NOT NULL, until REAL NOT NULL);
COMMIT;
