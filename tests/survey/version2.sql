-- A results database as schema version 2 stores it. Never edit this file.
PRAGMA application_id = 1380730434;
PRAGMA user_version = 2;
BEGIN TRANSACTION;
CREATE TABLE figures (
            record INTEGER NOT NULL REFERENCES records (id),
            name TEXT NOT NULL,
            value NUMERIC NOT NULL,
            provenance TEXT NOT NULL,
            PRIMARY KEY (record, name)
        );
INSERT INTO "figures" VALUES(1,'lut',1234,'post-route');
INSERT INTO "figures" VALUES(1,'clock_mhz',36.75,'post-route');
INSERT INTO "figures" VALUES(1,'gap',0.005,'simulated');
CREATE TABLE records (
            id INTEGER PRIMARY KEY,
            name TEXT NOT NULL,
            algorithm TEXT NOT NULL,
            design_id TEXT NOT NULL,
            spec TEXT NOT NULL,
            seed INTEGER NOT NULL,
            lanes INTEGER NOT NULL,
            board TEXT NOT NULL,
            device TEXT NOT NULL,
            placer_seed INTEGER NOT NULL,
            tools TEXT NOT NULL,
            created TEXT NOT NULL
        , untimed TEXT NOT NULL DEFAULT 'null');
INSERT INTO "records" VALUES(1,'maze','sarsa','0123456789abcdef','{"env": {"table": "maze.csv"}}',3,2,'icebreaker','iCE40UP5K',1,'{"yosys": "0.71"}','2026-12-25T15:03:16+00:00','["dsp"]');
COMMIT;
