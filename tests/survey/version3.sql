-- A results database as schema version 3 stores it. Never edit this file.
PRAGMA application_id = 1380730434;
PRAGMA user_version = 3;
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
CREATE TABLE imported_figures (
            import INTEGER NOT NULL REFERENCES imports (id) ON DELETE CASCADE,
            name TEXT NOT NULL,
            value NUMERIC NOT NULL,
            provenance TEXT NOT NULL,
            source TEXT NOT NULL,
            bound TEXT NOT NULL,
            PRIMARY KEY (import, name)
        );
INSERT INTO "imported_figures" VALUES(1,'power_mw',37,'reported','rows.csv, line 2','<');
CREATE TABLE imports (
            id INTEGER PRIMARY KEY,
            identity TEXT NOT NULL UNIQUE,
            name TEXT NOT NULL,
            labels TEXT NOT NULL
        );
INSERT INTO "imports" VALUES(1,'9d250ee88cea3d2e8b061c804ac4559f2998430fa6d00bea0f56a55e366b664a','mine','{"name": "mine", "origin": "imported"}');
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
        , untimed TEXT NOT NULL DEFAULT 'null', labels TEXT NOT NULL DEFAULT '{}');
INSERT INTO "records" VALUES(1,'maze','sarsa','0123456789abcdef','{"env": {"table": "maze.csv"}}',3,2,'icebreaker','iCE40UP5K',1,'{"yosys": "0.71"}','2026-12-25T18:53:21+00:00','["dsp"]','{"platform": "fpga", "family": "value-based"}');
COMMIT;
