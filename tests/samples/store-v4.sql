BEGIN TRANSACTION;
CREATE TABLE answers (
            folder TEXT NOT NULL, title TEXT NOT NULL, key TEXT NOT NULL, body TEXT NOT NULL,
            PRIMARY KEY (folder, title, key)
        );
CREATE TABLE events (
            session TEXT NOT NULL, position INTEGER NOT NULL, body TEXT NOT NULL,
            PRIMARY KEY (session, position)
        );
INSERT INTO "events" VALUES('f2248fb556ca',0,'{"type":"thought","author":"user","number":1,"text":"Where does the time go?","action":"delegate","proposals":["Network","Database"],"name":"where","cell":"@061dd3a9ee07-0"}');
INSERT INTO "events" VALUES('f2248fb556ca',1,'{"type":"score","author":"user","thought":1,"marks":[{"proposal":"1a","values":[12.0,9.0]},{"proposal":"1b","values":[410.0,1.0]}],"criteria":[{"name":"ms"},{"name":"days","lower":true}]}');
INSERT INTO "events" VALUES('f2248fb556ca',2,'{"type":"thought","author":"user","number":2,"text":"It is quick.","parents":["1"],"cell":"@c3d4dd0e340f-0","evidence":[{"name":"costs","kind":"table","key":"ee9ea61313d1","columns":["","ms","days"],"rows":[["Network","12","9"],["Database","410","1"]],"shape":[2,3]}],"claim":{"holds":false,"test":"costs.ms.max() < 100","values":[["costs.ms.max()","410"]]},"refutes":["1a"]}');
INSERT INTO "events" VALUES('f2248fb556ca',3,'{"type":"replace","author":"user","start":2,"stop":3,"count":2}');
INSERT INTO "events" VALUES('f2248fb556ca',4,'{"type":"pick","author":"user","via":"click","proposals":["1b"],"reason":"the slow log","seen":[["Network\tms",12.0],["Network\tdays",9.0],["Database\tms",410.0],["Database\tdays",1.0]]}');
INSERT INTO "events" VALUES('f2248fb556ca',5,'{"type":"thought","author":"user","number":2,"text":"It is quick.","parents":["1b"],"cell":"@c3d4dd0e340f-0","evidence":[{"name":"costs","kind":"repeat","key":"ee9ea61313d1"}],"claim":{"holds":false,"test":"costs.ms.max() < 100","values":[["costs.ms.max()","410"]]},"refutes":["1a"]}');
INSERT INTO "events" VALUES('f2248fb556ca',6,'{"type":"thought","author":"user","number":3,"text":"How do we fix it?","parents":["2"],"cell":"@d01f395204fa-0"}');
INSERT INTO "events" VALUES('f2248fb556ca',7,'{"type":"handover","author":"user","thought":3,"plan":{"rounds":1,"topic":"df320db09c0a"}}');
INSERT INTO "events" VALUES('f2248fb556ca',8,'{"type":"usage","author":"scripted","via":"model","thought":3,"prompt":109,"completion":38,"estimated":true}');
INSERT INTO "events" VALUES('f2248fb556ca',9,'{"type":"thought","author":"scripted","via":"model","number":4,"text":"Scripted 9f0130bb.","parents":["3"],"action":"delegate","proposals":["Way 9f0130bb 1: scripted","Way 9f0130bb 2: scripted","Way 9f0130bb 3: scripted"],"cell":"@d01f395204fa-0:1470b17f","run":3,"estimate":5}');
INSERT INTO "events" VALUES('f2248fb556ca',10,'{"type":"pick","author":"user","via":"click","proposals":["4a"],"reason":"cheapest"}');
INSERT INTO "events" VALUES('f2248fb556ca',11,'{"type":"usage","author":"scripted","via":"model","thought":3,"prompt":108,"completion":38,"estimated":true}');
INSERT INTO "events" VALUES('f2248fb556ca',12,'{"type":"thought","author":"scripted","via":"model","number":5,"text":"Scripted 19960fd5.","parents":["4a"],"action":"done","confidence":0.5,"done_reason":"complete","cell":"@d01f395204fa-0:d68032d2","run":3,"estimate":5}');
CREATE TABLE journal (
            notebook TEXT NOT NULL, part TEXT NOT NULL, key TEXT NOT NULL, body TEXT NOT NULL,
            PRIMARY KEY (notebook, part, key)
        );
INSERT INTO "journal" VALUES('{folder}/notebook.ipynb','cells','d0ce18529f29-0','{"type": "cell", "key": "d0ce18529f29-0", "digest": "d0ce18529f29", "turn": 1}');
INSERT INTO "journal" VALUES('{folder}/notebook.ipynb','cells','061dd3a9ee07-0','{"type": "cell", "key": "061dd3a9ee07-0", "digest": "061dd3a9ee07", "turn": 2}');
INSERT INTO "journal" VALUES('{folder}/notebook.ipynb','cells','71de18b883be-0','{"type": "cell", "key": "71de18b883be-0", "digest": "71de18b883be", "turn": 3, "meant": [["where", {"cell": "@061dd3a9ee07-0", "about": "Where does the time go?"}]]}');
INSERT INTO "journal" VALUES('{folder}/notebook.ipynb','session Latency','e6d80f93c3c5','{"type": "click", "key": "e6d80f93c3c5", "act": "pick", "turn": 5, "question": {"text": "Where does the time go?", "name": "where", "cell": "@061dd3a9ee07-0"}, "options": ["Database"], "text": "the slow log", "seen": [["Network\tms", 12.0], ["Network\tdays", 9.0], ["Database\tms", 410.0], ["Database\tdays", 1.0], ["\tdays", 0.0]], "after": ["50af1b4dafac"]}');
INSERT INTO "journal" VALUES('{folder}/notebook.ipynb','cells','c3d4dd0e340f-0','{"type": "cell", "key": "c3d4dd0e340f-0", "digest": "c3d4dd0e340f", "turn": 4, "meant": [["where.a", {"cell": "@061dd3a9ee07-0", "about": "Where does the time go?", "option": "Network"}]], "follows": "Database"}');
INSERT INTO "journal" VALUES('{folder}/notebook.ipynb','session Latency','fb219b218c06','{"type": "topic", "key": "fb219b218c06", "text": "How do we fix it?", "plan": {"rounds": 1, "topic": "df320db09c0a"}}');
INSERT INTO "journal" VALUES('{folder}/notebook.ipynb','session Latency','d9260d199208-0','{"type": "answer", "key": "d9260d199208-0", "answer": {"author": "scripted", "text": "Scripted 9f0130bb.", "proposals": ["Way 9f0130bb 1: scripted", "Way 9f0130bb 2: scripted", "Way 9f0130bb 3: scripted"]}}');
INSERT INTO "journal" VALUES('{folder}/notebook.ipynb','cells','d01f395204fa-0','{"type": "cell", "key": "d01f395204fa-0", "digest": "d01f395204fa", "turn": 6, "follows": "It is quick."}');
INSERT INTO "journal" VALUES('{folder}/notebook.ipynb','session Latency','802411f1c267','{"type": "click", "key": "802411f1c267", "act": "pick", "turn": 7, "question": {"text": "Scripted 9f0130bb.", "cell": "@d01f395204fa-0:1470b17f"}, "options": ["Way 9f0130bb 1: scripted"], "text": "cheapest", "seen": [["\t", 0.0]]}');
INSERT INTO "journal" VALUES('{folder}/notebook.ipynb','session Latency','d0060674c89f-0','{"type": "answer", "key": "d0060674c89f-0", "answer": {"author": "scripted", "text": "Scripted 19960fd5.", "confidence": 0.5}}');
INSERT INTO "journal" VALUES('{folder}/notebook.ipynb','cells','781a1b773b2a-0','{"type": "cell", "key": "781a1b773b2a-0", "digest": "781a1b773b2a", "turn": 8}');
CREATE TABLE presence (
            session TEXT PRIMARY KEY, server TEXT NOT NULL, question INTEGER NOT NULL,
            since REAL NOT NULL, until REAL NOT NULL
        ) WITHOUT ROWID;
INSERT INTO "presence" VALUES('f2248fb556ca','0a1b2c3d4e5f',1,1798370321.0,1798370921.0);
CREATE TABLE sessions (
            id TEXT PRIMARY KEY, title TEXT NOT NULL, strict INTEGER NOT NULL, kind TEXT NOT NULL,
            folder TEXT NOT NULL, notebook TEXT NOT NULL, updated REAL NOT NULL,
            length INTEGER NOT NULL
        ) WITHOUT ROWID;
INSERT INTO "sessions" VALUES('f2248fb556ca','Latency',0,'page','{folder}','{folder}/notebook.ipynb',1.79837032099680900571e+09,13);
CREATE TABLE watchers (id TEXT PRIMARY KEY, folder TEXT NOT NULL, until REAL NOT NULL);
COMMIT;
PRAGMA application_id = 1398033986;
PRAGMA user_version = 4;
