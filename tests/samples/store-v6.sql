PRAGMA application_id = 1398033986;
PRAGMA user_version = 6;
BEGIN TRANSACTION;
CREATE TABLE answers (
            folder TEXT NOT NULL, title TEXT NOT NULL, key TEXT NOT NULL, body TEXT NOT NULL,
            PRIMARY KEY (folder, title, key)
        );
CREATE TABLE events (
            session TEXT NOT NULL, position INTEGER NOT NULL, body TEXT NOT NULL,
            PRIMARY KEY (session, position)
        );
INSERT INTO "events" VALUES('890f4e0c4aec',0,'{"type":"thought","author":"user","number":1,"text":"Where does the time go?","action":"delegate","proposals":["Network","Database"],"name":"where","cell":"@061dd3a9ee07-0"}');
INSERT INTO "events" VALUES('890f4e0c4aec',1,'{"type":"score","author":"user","thought":1,"marks":[{"proposal":"1a","values":[12,9]},{"proposal":"1b","values":[410,1]}],"criteria":[{"name":"ms"},{"name":"days","lower":true}]}');
INSERT INTO "events" VALUES('890f4e0c4aec',2,'{"type":"pick","author":"user","via":"click","proposals":["1b"],"reason":"the slow log","seen":{"digest":"af523504"}}');
INSERT INTO "events" VALUES('890f4e0c4aec',3,'{"type":"thought","author":"user","number":2,"text":"It is quick.","parents":["1b"],"cell":"@c3d4dd0e340f-0","evidence":[{"name":"costs","kind":"table","key":"ee9ea61313d1","columns":["","ms","days"],"rows":[["Network","12","9"],["Database","410","1"]],"shape":[2,3]}],"claim":{"holds":false,"test":"costs.ms.max() < 100","values":[["costs.ms.max()","410"]]},"refutes":["1a"]}');
INSERT INTO "events" VALUES('890f4e0c4aec',4,'{"type":"thought","author":"user","number":3,"text":"How do we fix it?","parents":["2"],"cell":"@d01f395204fa-0"}');
INSERT INTO "events" VALUES('890f4e0c4aec',5,'{"type":"handover","author":"user","thought":3,"plan":{"rounds":1,"topic":"17b7727e5471"}}');
INSERT INTO "events" VALUES('890f4e0c4aec',6,'{"type":"usage","author":"scripted","via":"model","thought":3,"prompt":163,"completion":38,"estimated":true}');
INSERT INTO "events" VALUES('890f4e0c4aec',7,'{"type":"thought","author":"scripted","via":"model","number":4,"text":"Scripted d49d5d15.","parents":["3"],"action":"delegate","proposals":["Way d49d5d15 1: scripted","Way d49d5d15 2: scripted","Way d49d5d15 3: scripted"],"cell":"@d01f395204fa-0:76d5c574","run":3,"estimate":5}');
INSERT INTO "events" VALUES('890f4e0c4aec',8,'{"type":"pick","author":"user","via":"click","proposals":["4a"],"reason":"cheapest"}');
INSERT INTO "events" VALUES('890f4e0c4aec',9,'{"type":"usage","author":"scripted","via":"model","thought":3,"prompt":162,"completion":38,"estimated":true}');
INSERT INTO "events" VALUES('890f4e0c4aec',10,'{"type":"thought","author":"scripted","via":"model","number":5,"text":"Scripted b78fa20b.","parents":["4a"],"action":"done","confidence":0.5,"done_reason":"complete","cell":"@d01f395204fa-0:22adb0ef","run":3,"estimate":5}');
CREATE TABLE journal (
            notebook TEXT NOT NULL, part TEXT NOT NULL, key TEXT NOT NULL, body TEXT NOT NULL,
            PRIMARY KEY (notebook, part, key)
        );
INSERT INTO "journal" VALUES('{folder}/notebook.ipynb','cells','d0ce18529f29-0','{"type": "cell", "key": "d0ce18529f29-0", "digest": "d0ce18529f29", "turn": 1}');
INSERT INTO "journal" VALUES('{folder}/notebook.ipynb','cells','061dd3a9ee07-0','{"type": "cell", "key": "061dd3a9ee07-0", "digest": "061dd3a9ee07", "turn": 2}');
INSERT INTO "journal" VALUES('{folder}/notebook.ipynb','cells','71de18b883be-0','{"type": "cell", "key": "71de18b883be-0", "digest": "71de18b883be", "turn": 3, "meant": [["where", {"cell": "@061dd3a9ee07-0", "about": "Where does the time go?"}]]}');
INSERT INTO "journal" VALUES('{folder}/notebook.ipynb','session Latency','ee82a62517be','{"type": "action", "key": "ee82a62517be", "act": "pick", "turn": 4, "question": {"text": "Where does the time go?", "name": "where", "listed": ["3009be76", "3549b002"], "follows": "e3b0c44298fc"}, "options": ["Database"], "text": "the slow log", "seen": {"digest": "af523504"}, "after": ["50af1b4dafac"]}');
INSERT INTO "journal" VALUES('{folder}/notebook.ipynb','cells','c3d4dd0e340f-0','{"type": "cell", "key": "c3d4dd0e340f-0", "digest": "c3d4dd0e340f", "turn": 5, "meant": [["where.a", {"cell": "@061dd3a9ee07-0", "about": "Where does the time go?", "option": "Network", "listed": ["3009be76", "3549b002"]}]], "follows": "Database"}');
INSERT INTO "journal" VALUES('{folder}/notebook.ipynb','session Latency','987368559625','{"type": "request", "key": "987368559625", "asked": "b79dee377149", "topic": "17b7727e5471", "basis": {"model": "scripted", "instructions": "e3b0c44298fc", "data": ""}, "cell": "@d01f395204fa-0", "digest": "d01f395204fa", "plan": {"rounds": 1, "topic": "17b7727e5471"}}');
INSERT INTO "journal" VALUES('{folder}/notebook.ipynb','session Latency','e4bf3186676b-0','{"type": "answer", "key": "e4bf3186676b-0", "answer": {"author": "scripted", "text": "Scripted d49d5d15.", "proposals": ["Way d49d5d15 1: scripted", "Way d49d5d15 2: scripted", "Way d49d5d15 3: scripted"]}, "basis": {"model": "scripted", "instructions": "e3b0c44298fc", "data": ""}}');
INSERT INTO "journal" VALUES('{folder}/notebook.ipynb','cells','d01f395204fa-0','{"type": "cell", "key": "d01f395204fa-0", "digest": "d01f395204fa", "turn": 6, "follows": "It is quick."}');
INSERT INTO "journal" VALUES('{folder}/notebook.ipynb','session Latency','2a109dd47984','{"type": "action", "key": "2a109dd47984", "act": "pick", "turn": 7, "question": {"text": "Scripted d49d5d15.", "led_by": ["40e9b7310a1f", "3549b0028b75"], "listed": ["8751b920", "787d1e0a", "a1b376de"], "follows": "df320db09c0a"}, "options": ["Way d49d5d15 1"], "text": "cheapest"}');
INSERT INTO "journal" VALUES('{folder}/notebook.ipynb','session Latency','4ec8912379b6-0','{"type": "answer", "key": "4ec8912379b6-0", "answer": {"author": "scripted", "text": "Scripted b78fa20b.", "confidence": 0.5}, "basis": {"model": "scripted", "instructions": "e3b0c44298fc", "data": ""}}');
CREATE TABLE presence (
            session TEXT PRIMARY KEY, server TEXT NOT NULL, question INTEGER NOT NULL,
            since REAL NOT NULL, until REAL NOT NULL
        ) WITHOUT ROWID;
CREATE TABLE sessions (
            id TEXT PRIMARY KEY, title TEXT NOT NULL, strict INTEGER NOT NULL, kind TEXT NOT NULL,
            folder TEXT NOT NULL, notebook TEXT NOT NULL, updated REAL NOT NULL,
            length INTEGER NOT NULL
        ) WITHOUT ROWID;
INSERT INTO "sessions" VALUES('890f4e0c4aec','Latency',0,'page','{folder}','{folder}/notebook.ipynb',1.79873608525931549069e+09,11);
CREATE TABLE watchers (id TEXT PRIMARY KEY, folder TEXT NOT NULL, until REAL NOT NULL);
COMMIT;
