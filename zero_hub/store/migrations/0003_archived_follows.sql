CREATE TABLE archived_follows (
    task TEXT NOT NULL,
    topic TEXT NOT NULL,
    epoch TEXT NOT NULL,
    data TEXT NOT NULL,
    PRIMARY KEY (task, topic)
);
