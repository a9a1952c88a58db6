# Labelled before the excerpt first ran on these. Never tune to them. A test's name comes first.
go_timeout: [TestDrain, test timed out after 1s, "queue_test.go:7"]
go_exit: [TestMigrate, schema 7 is newer than this build]
go_goroutine: [TestWorker, assignment to entry in nil map, "queue_test.go:5"]
go_example: [Example_sum, "got:\n41", "want:\n42"]
go_chatty: [TestRetry, "attempts: got 4, wanted 3"]
go_table: [TestParse/case0, Parse(0) = 0, TestFormat, 'Name: "ann"', 'Name: "Ann"']
go_json: [TestPop, "Pop() = 2, want 1"]
