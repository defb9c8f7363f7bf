package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"
)

// querier is a database or a transaction.
type querier interface {
	ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error)
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
	QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row
}

// scanner is a row.
type scanner interface{ Scan(dest ...any) error }

// eachRow calls fn for each row of a query. Inside a transaction, fn must not
// run another statement.
func eachRow(ctx context.Context, q querier, fn func(scanner) error, query string, args ...any) error {
	rows, err := q.QueryContext(ctx, query, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := fn(rows); err != nil {
			return err
		}
	}
	return rows.Err()
}

// queryAll returns a query's rows, each read by scan.
func queryAll[T any](ctx context.Context, q querier, scan func(scanner) (T, error), query string, args ...any) ([]T, error) {
	var all []T
	err := eachRow(ctx, q, func(row scanner) error {
		v, err := scan(row)
		all = append(all, v)
		return err
	}, query, args...)
	return all, err
}

// queryOne returns a query's first row, or ErrNotFound.
func queryOne[T any](ctx context.Context, q querier, scan func(scanner) (T, error), query string, args ...any) (T, error) {
	v, err := scan(q.QueryRowContext(ctx, query, args...))
	if errors.Is(err, sql.ErrNoRows) {
		err = ErrNotFound
	}
	return v, err
}

// scanValue reads a row of one column.
func scanValue[T any](row scanner) (T, error) {
	var v T
	err := row.Scan(&v)
	return v, err
}

// changed runs a statement and reports whether it touched any row.
func changed(ctx context.Context, q querier, query string, args ...any) (bool, error) {
	result, err := q.ExecContext(ctx, query, args...)
	if err != nil {
		return false, err
	}
	n, err := result.RowsAffected()
	return n > 0, err
}

// placeholders returns "$from, …" for n arguments.
func placeholders(from, n int) string {
	b := make([]byte, 0, 6*n)
	for i := range n {
		if i > 0 {
			b = append(b, ',')
		}
		b = strconv.AppendInt(append(b, '$'), int64(from+i), 10)
	}
	return string(b)
}

func anys[T any](values []T) []any {
	args := make([]any, len(values))
	for i, v := range values {
		args[i] = v
	}
	return args
}

// micros is how a time is stored. The zero time is zero.
func micros(t time.Time) int64 {
	if t.IsZero() {
		return 0
	}
	return t.UnixMicro()
}

// timeColumn scans what micros stored, in UTC. NULL is the zero time.
type timeColumn struct{ to *time.Time }

func (c timeColumn) Scan(value any) error {
	switch v := value.(type) {
	case nil:
		*c.to = time.Time{}
	case int64:
		if *c.to = (time.Time{}); v != 0 {
			*c.to = time.UnixMicro(v).UTC()
		}
	default:
		return fmt.Errorf("a time column holds a %T", value)
	}
	return nil
}

// durationColumn scans microseconds. NULL is zero.
type durationColumn struct{ to *time.Duration }

func (c durationColumn) Scan(value any) error {
	var n sql.NullInt64
	err := n.Scan(value)
	*c.to = time.Duration(n.Int64) * time.Microsecond
	return err
}

// jsonColumn scans JSON text into a pointer.
type jsonColumn struct{ to any }

func (c jsonColumn) Scan(value any) error {
	switch v := value.(type) {
	case string:
		return json.Unmarshal([]byte(v), c.to)
	case []byte:
		return json.Unmarshal(v, c.to)
	default:
		return fmt.Errorf("a JSON column holds a %T", value)
	}
}

// jsonText is how a value is stored as JSON. Only our own types are given to it,
// and all of them marshal.
func jsonText(v any) string {
	data, err := json.Marshal(v)
	if err != nil {
		panic(fmt.Sprintf("store: marshal %T: %v", v, err))
	}
	return string(data)
}

// cleanText makes outside text safe for a TEXT column: Postgres refuses NUL and
// invalid UTF-8.
func cleanText(s string) string {
	return strings.ReplaceAll(strings.ToValidUTF8(s, "\uFFFD"), "\x00", "\uFFFD")
}

// onPostgres returns a locking clause, or nothing on SQLite, whose transactions
// hold the whole database.
func (s *Store) onPostgres(clause string) string {
	if s.postgres {
		return clause
	}
	return ""
}

// forUpdate ends a query that locks the rows it reads.
func (s *Store) forUpdate(option string) string {
	return s.onPostgres(` FOR NO KEY UPDATE ` + option)
}
