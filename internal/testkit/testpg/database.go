package testpg

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"
)

const superuser = "crosstalk"

// NewDatabase creates an empty database and returns its URL, which stays valid
// across Stop and Start.
func (s *Server) NewDatabase() (string, error) {
	name, err := s.createDatabase()
	if err != nil {
		return "", err
	}
	return s.url(name), nil
}

func (s *Server) createDatabase() (name string, err error) {
	name = fmt.Sprintf("test_%d", s.databases.Add(1))
	return name, s.exec("CREATE DATABASE " + name + " TEMPLATE template0")
}

func (s *Server) url(database string) string {
	return fmt.Sprintf("postgres://%s:%s@127.0.0.1:%d/%s?sslmode=disable", superuser, s.password, s.port, database)
}

func (s *Server) exec(statement string) error {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	conn, err := pgx.Connect(ctx, s.url("postgres"))
	if err != nil {
		return fmt.Errorf("%s: %w", statement, err)
	}
	defer conn.Close(ctx)
	if _, err := conn.Exec(ctx, statement); err != nil {
		return fmt.Errorf("%s: %w", statement, err)
	}
	return nil
}
