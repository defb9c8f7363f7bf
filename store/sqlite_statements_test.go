package store

import (
	"database/sql"
	"fmt"
	"path/filepath"
	"slices"
	"testing"
)

func TestKeptStatementsBehaveAsFreshOnes(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	db, err := openCaching(filepath.Join(t.TempDir(), "test.db"))
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	conn, err := db.Conn(ctx)
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	run := func(query string, args ...any) {
		t.Helper()
		if _, err := conn.ExecContext(ctx, query, args...); err != nil {
			t.Fatal(err)
		}
	}
	kept := func() (n int) {
		_ = conn.Raw(func(c any) error { n = len(c.(*cachingConn).idle); return nil })
		return n
	}

	const insert, above = `INSERT INTO t (n) VALUES ($1)`, `SELECT n FROM t WHERE n > $1 ORDER BY n`
	run(`CREATE TABLE t (n INTEGER PRIMARY KEY)`)
	run(insert, 1)
	if _, err := conn.ExecContext(ctx, insert, 1); err == nil {
		t.Error("a second row took the same key")
	}
	run(insert, 2)
	run(`ALTER TABLE t ADD COLUMN other TEXT`)
	run(insert, 3)

	// The inner query has the outer one's text, and stops before its last row.
	var next []int
	err = eachRow(ctx, conn, func(row scanner) error {
		n, err := scanValue[int](row)
		if err != nil {
			return err
		}
		after, err := queryOne(ctx, conn, scanValue[sql.NullInt64], above, n-1)
		next = append(next, int(after.Int64))
		return err
	}, above, 0)
	if err != nil || !slices.Equal(next, []int{1, 2, 3}) || kept() != 2 {
		t.Errorf("nested queries gave %v and kept %d statements: %v", next, kept(), err)
	}

	for i := range 2 * maxStatements {
		run(fmt.Sprintf(`SELECT $1 + %d`, i), 1)
	}
	if n := kept(); n > maxStatements {
		t.Errorf("%d statements are kept", n)
	}
}
