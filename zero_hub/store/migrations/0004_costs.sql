CREATE TABLE costs (
    minute INTEGER NOT NULL,
    task TEXT NOT NULL,
    provider TEXT NOT NULL,
    cost REAL NOT NULL,
    tokens INTEGER NOT NULL,
    estimated INTEGER NOT NULL,
    PRIMARY KEY (minute, task, provider)
) WITHOUT ROWID;
CREATE TABLE raised_days (id TEXT PRIMARY KEY, data TEXT NOT NULL);

-- A task used to keep only its total, which is entered at the end of its last turn.
INSERT INTO costs
SELECT
    CAST(coalesce(json_extract(data, '$.ended_at'), json_extract(data, '$.created'), 0) / 60 AS INTEGER),
    id,
    coalesce(json_extract(data, '$.provider'), ''),
    CASE WHEN json_type(data, '$.cost') IN ('real', 'integer')
        THEN max(json_extract(data, '$.cost'), 0) ELSE 0 END,
    CASE WHEN json_type(data, '$.tokens') = 'integer'
        THEN max(json_extract(data, '$.tokens'), 0) ELSE 0 END,
    0
FROM tasks WHERE json_valid(data);
DELETE FROM costs WHERE cost = 0 AND tokens = 0;

CREATE TEMP TABLE carried (id TEXT PRIMARY KEY, lead TEXT, cost REAL, tokens INTEGER);
INSERT INTO carried
SELECT id, json_extract(data, '$.lead'), cost, tokens FROM tasks LEFT JOIN costs ON task = id
WHERE json_valid(data);

UPDATE tasks SET data = (
    SELECT json_set(data, '$.reported_cost', cost, '$.reported_tokens', tokens)
    FROM carried WHERE carried.id = tasks.id
) WHERE id IN (SELECT task FROM costs);

CREATE TEMP TABLE owed AS
WITH RECURSIVE paid (payer, worker, cost) AS (
    SELECT lead, id, cost FROM carried WHERE lead IS NOT NULL AND cost > 0
    UNION
    SELECT lead, worker, paid.cost FROM paid JOIN carried ON id = payer WHERE lead IS NOT NULL
)
SELECT payer, sum(cost) AS cost FROM paid GROUP BY payer;

UPDATE tasks SET data = json_set(data, '$.workers_cost', (SELECT cost FROM owed WHERE payer = id))
WHERE id IN (SELECT payer FROM owed) AND json_valid(data);

DROP TABLE carried;
DROP TABLE owed;
