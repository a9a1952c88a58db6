-- The sums of `costs` for each hour, so that a report on a week reads few rows.
CREATE TABLE hourly_costs (
    minute INTEGER NOT NULL,  -- the hour's first
    task TEXT NOT NULL,
    provider TEXT NOT NULL,
    cost REAL NOT NULL,
    tokens INTEGER NOT NULL,
    estimated INTEGER NOT NULL,
    PRIMARY KEY (minute, task, provider)
) WITHOUT ROWID;

INSERT INTO hourly_costs
SELECT minute / 60 * 60, task, provider, total(cost), total(tokens), max(estimated)
FROM costs GROUP BY 1, 2, 3;
