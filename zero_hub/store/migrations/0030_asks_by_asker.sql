-- Answered asks are kept for good, so finding one task's or agent's must not read them all.
CREATE INDEX asks_by_task ON asks (json_extract(data, '$.task'));
CREATE INDEX asks_by_agent ON asks (json_extract(data, '$.agent'));
