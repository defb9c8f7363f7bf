package main

import (
	"context"
	"fmt"

	"crosstalk/store"
)

// evidenceCommands run beside a server or without one. Verify needs no database at all.
type evidenceCommands struct {
	Report     reportCommand     `cmd:"" help:"Write an evidence pack for a period of UTC days."`
	Key        keyCommand        `cmd:"" help:"Print the public key that signs evidence."`
	Verify     verifyCommand     `cmd:"" help:"Check a pack offline. Exits 0 if it is whole, 1 if not."`
	Checkpoint checkpointCommand `cmd:"" help:"Print a signed checkpoint of every log, to keep elsewhere."`
	Erase      eraseCommand      `cmd:"" help:"Erase the reply text of a probe or an incident."`
	Hold       holdCommand       `cmd:"" help:"Place, lift or list legal holds, which stop expiry and erasure."`
	Expire     expireCommand     `cmd:"" help:"Apply retention now. A server does so by itself."`
	Secret     secretCommands    `cmd:"" help:"Rotate the secret key, or carry on after losing it."`
}

// enterNow signs a command's own act into the ledger, since no server may be
// running to do it. The act stands even if that fails.
func enterNow(ctx context.Context, c *console, s *store.Store) {
	if err := s.Sequence(ctx); err != nil {
		fmt.Fprintln(c.err, "crosstalk: it is recorded, but still waits for the ledger:", err)
	}
}
