package testpg

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
)

// ErrNotInstalled means that no Postgres server binaries were found.
var ErrNotInstalled = errors.New("no Postgres server binaries found; install postgresql, or put initdb on PATH")

// Program returns the path of one of the server's programs, such as pg_dump.
func Program(name string) (string, error) {
	in, err := installed()
	if err != nil {
		return "", err
	}
	return exec.LookPath(filepath.Join(in.bin, name))
}

// installation is a folder of Postgres programs and the user who runs them.
type installation struct {
	bin  string
	user *syscall.Credential // Nil means the current one.
}

var installed = sync.OnceValues(func() (installation, error) {
	owner, err := unprivilegedUser()
	if err != nil {
		return installation{}, err
	}
	for _, bin := range candidateFolders() {
		// Running it weeds out client-only folders, and ones the user cannot reach.
		in := installation{bin: bin, user: owner}
		if in.command(filepath.Join(bin, "postgres"), "--version").Run() == nil {
			return in, nil
		}
	}
	return installation{}, ErrNotInstalled
})

// command prepares a program in a process group of its own, so that Ctrl-C
// reaches only the tests, and the janitor lives to clean up after them.
func (in installation) command(path string, args ...string) *exec.Cmd {
	cmd := exec.Command(path, args...)
	cmd.Dir = "/"
	cmd.Env = append(slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "PG") }), "LC_ALL=C")
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: in.user, Setpgid: true}
	return cmd
}

func candidateFolders() []string {
	var folders []string
	if path, err := exec.LookPath("initdb"); err == nil {
		if path, err = filepath.EvalSymlinks(path); err == nil {
			folders = append(folders, filepath.Dir(path))
		}
	}
	if out, err := exec.Command("pg_config", "--bindir").Output(); err == nil {
		folders = append(folders, strings.TrimSpace(string(out)))
	}
	for _, pattern := range []string{
		"/usr/lib/postgresql/*/bin",
		"/usr/pgsql-*/bin",
		"/opt/homebrew/opt/postgresql*/bin",
		"/usr/local/opt/postgresql*/bin",
	} {
		matches, _ := filepath.Glob(pattern) // The patterns are well formed.
		slices.Reverse(matches)              // Newest first.
		folders = append(folders, matches...)
	}
	return folders
}

// unprivilegedUser returns whom root runs Postgres as, since it refuses root.
func unprivilegedUser() (*syscall.Credential, error) {
	if os.Geteuid() != 0 {
		return nil, nil
	}
	u, err := user.Lookup("nobody")
	if err != nil {
		return nil, fmt.Errorf("find a user to run Postgres as: %w", err)
	}
	uid, uidErr := strconv.ParseInt(u.Uid, 10, 64)
	gid, gidErr := strconv.ParseInt(u.Gid, 10, 64)
	if err := errors.Join(uidErr, gidErr); err != nil {
		return nil, fmt.Errorf("read the ids of user %s: %w", u.Username, err)
	}
	return &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}, nil
}

// privateFolder makes a temporary folder that belongs to the installation's user.
func (in installation) privateFolder() (string, error) {
	if in.user == nil {
		return os.MkdirTemp("", "testpg-")
	}
	dir, err := os.MkdirTemp("/tmp", "testpg-") // Root's TMPDIR may be closed to others.
	if err != nil {
		return "", err
	}
	if err := os.Chown(dir, int(in.user.Uid), int(in.user.Gid)); err != nil {
		return "", errors.Join(err, os.Remove(dir))
	}
	return dir, nil
}
