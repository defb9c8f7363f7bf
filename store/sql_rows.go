package store

import (
	"context"
	"database/sql"
	"fmt"
	"math/bits"
	"reflect"
	"strings"
)

// insertRows runs head, rows as the values to insert, and tail. It returns the integers
// that tail's RETURNING clause gives, if it has one.
func (s *Store) insertRows(ctx context.Context, tx *sql.Tx, head string, rows [][]any, tail string) (returned []int64, err error) {
	err = s.withRows(ctx, tx, head, rows, tail, func(row scanner) error {
		n, err := scanValue[int64](row)
		returned = append(returned, n)
		return err
	})
	return returned, err
}

// overRows runs a statement that reads rows as the table v, with those columns. It
// calls fn for each row that the statement returns.
func (s *Store) overRows(ctx context.Context, tx *sql.Tx, columns string, rows [][]any, statement string, fn func(scanner) error) error {
	return s.withRows(ctx, tx, `WITH v (`+columns+`) AS (`, rows, `) `+statement, fn)
}

// withRows runs a statement that has rows between head and tail. Postgres gets them all
// at once, as an array for each column. SQLite gets them in chunks whose sizes are
// powers of two, so that few distinct statements are prepared.
func (s *Store) withRows(ctx context.Context, tx *sql.Tx, head string, rows [][]any, tail string, fn func(scanner) error) error {
	const mostInChunk = 8 // SQLite binds numbered parameters in quadratic time.
	for len(rows) > 0 {
		n, list := len(rows), unnested
		if !s.postgres {
			n, list = min(mostInChunk, 1<<(bits.Len(uint(n))-1)), valuesList
		}
		text, args := list(rows[:n])
		if err := eachRow(ctx, tx, fn, head+" "+text+" "+tail, args...); err != nil {
			return err
		}
		rows = rows[n:]
	}
	return nil
}

func valuesList(rows [][]any) (string, []any) {
	lists, args := make([]string, len(rows)), make([]any, 0, len(rows)*len(rows[0]))
	for i, row := range rows {
		lists[i], args = placeholders(len(args)+1, len(row)), append(args, row...)
	}
	return "VALUES (" + strings.Join(lists, "),(") + ")", args
}

func unnested(rows [][]any) (string, []any) {
	casts, args := make([]string, len(rows[0])), make([]any, len(rows[0]))
	for i, first := range rows[0] {
		var sqlType string
		switch v := reflect.ValueOf(first); {
		case v.CanInt():
			sqlType, args[i] = "bigint", columnOf(rows, i, reflect.Value.Int)
		case v.Kind() == reflect.String:
			sqlType, args[i] = "text", columnOf(rows, i, reflect.Value.String)
		case v.Kind() == reflect.Bool:
			sqlType, args[i] = "boolean", columnOf(rows, i, reflect.Value.Bool)
		case v.Kind() == reflect.Slice:
			sqlType, args[i] = "bytea", columnOf(rows, i, reflect.Value.Bytes)
		default:
			sqlType, args[i] = "bigint", columnOf(rows, i, func(v reflect.Value) *int { return v.Interface().(*int) })
		}
		casts[i] = fmt.Sprintf("$%d::%s[]", i+1, sqlType)
	}
	return "SELECT * FROM unnest(" + strings.Join(casts, ",") + ")", args
}

func columnOf[T any](rows [][]any, i int, value func(reflect.Value) T) []T {
	column := make([]T, len(rows))
	for n, row := range rows {
		column[n] = value(reflect.ValueOf(row[i]))
	}
	return column
}

// rowsOf makes a row of each item.
func rowsOf[T any](items []T, row func(T) []any) [][]any {
	rows := make([][]any, len(items))
	for i, item := range items {
		rows[i] = row(item)
	}
	return rows
}

// oneColumn is for rowsOf.
func oneColumn[T any](value T) []any { return []any{value} }
