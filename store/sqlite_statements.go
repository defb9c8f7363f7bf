package store

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"

	"modernc.org/sqlite"
)

// maxStatements bounds the prepared statements that one connection keeps.
const maxStatements = 256

// openCaching opens a SQLite database whose connections keep their prepared
// statements, as pgx's do. The driver would otherwise compile each query anew.
func openCaching(dsn string) (*sql.DB, error) {
	connector, err := sqlite.NewConnector(dsn)
	if err != nil {
		return nil, err
	}
	return sql.OpenDB(cachingConnector{connector}), nil
}

type cachingConnector struct{ driver.Connector }

func (c cachingConnector) Connect(ctx context.Context) (driver.Conn, error) {
	conn, err := c.Connector.Connect(ctx)
	if err != nil {
		return nil, err
	}
	full, ok := conn.(sqliteConn)
	if !ok {
		return nil, errors.Join(fmt.Errorf("the SQLite driver's %T lacks a method", conn), conn.Close())
	}
	return &cachingConn{sqliteConn: full, idle: map[string]driver.Stmt{}}, nil
}

// sqliteConn is all that database/sql uses of the driver's connection.
type sqliteConn interface {
	driver.Conn
	driver.ConnBeginTx
	driver.ConnPrepareContext
	driver.ExecerContext
	driver.QueryerContext
	driver.Pinger
	driver.SessionResetter
	driver.Validator
}

// cachingConn keeps only statements that have arguments. That leaves out pragmas,
// some of which act as they are compiled, and migrations. It needs no lock:
// database/sql makes one call at a time on a connection and its rows.
type cachingConn struct {
	sqliteConn
	// idle lacks a statement while it runs, so that the same query inside it gets another.
	idle map[string]driver.Stmt
}

func (c *cachingConn) ExecContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Result, error) {
	if len(args) == 0 {
		return c.sqliteConn.ExecContext(ctx, query, args)
	}
	stmt, err := c.take(ctx, query)
	if err != nil {
		return nil, err
	}
	result, err := stmt.(driver.StmtExecContext).ExecContext(ctx, args)
	return result, c.release(query, stmt, err)
}

func (c *cachingConn) QueryContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Rows, error) {
	if len(args) == 0 {
		return c.sqliteConn.QueryContext(ctx, query, args)
	}
	stmt, err := c.take(ctx, query)
	if err != nil {
		return nil, err
	}
	rows, err := stmt.(driver.StmtQueryContext).QueryContext(ctx, args)
	if err != nil {
		return nil, c.release(query, stmt, err)
	}
	return cachedRows{rows, c, query, stmt}, nil
}

func (c *cachingConn) take(ctx context.Context, query string) (driver.Stmt, error) {
	if stmt, ok := c.idle[query]; ok {
		delete(c.idle, query)
		return stmt, nil
	}
	return c.PrepareContext(ctx, query)
}

// release keeps a statement that ran without error. It returns that error as it is,
// since callers branch on it.
func (c *cachingConn) release(query string, stmt driver.Stmt, err error) error {
	if err != nil || c.idle[query] != nil {
		_ = stmt.Close() // It would only repeat err.
		return err
	}
	if len(c.idle) >= maxStatements {
		c.forget()
	}
	c.idle[query] = stmt
	return nil
}

func (c *cachingConn) forget() {
	for _, stmt := range c.idle {
		_ = stmt.Close() // Only a statement whose last run failed can fail here.
	}
	clear(c.idle)
}

func (c *cachingConn) Close() error {
	c.forget()
	return c.sqliteConn.Close()
}

type cachedRows struct {
	driver.Rows
	conn  *cachingConn
	query string
	stmt  driver.Stmt
}

func (r cachedRows) Close() error { return r.conn.release(r.query, r.stmt, r.Rows.Close()) }
