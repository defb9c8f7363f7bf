package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"crosstalk/canary/marker"
	"crosstalk/store"
)

// evidenceSubject is the flags that name one probe or one incident.
type evidenceSubject struct {
	Probe    int64 `placeholder:"ID" xor:"subject" help:"A probe."`
	Incident int64 `placeholder:"ID" xor:"subject" help:"An incident."`
}

func (f evidenceSubject) hold() store.Hold {
	return store.Hold{ProbeID: marker.ID(f.Probe), IncidentID: f.Incident}
}

type eraseCommand struct {
	onCallActor
	evidenceSubject
	Reason string `required:"" placeholder:"TEXT" help:"Why, for the record."`
}

func (cmd eraseCommand) Run(ctx context.Context, c *console) error {
	what := cmd.hold()
	if what == (store.Hold{}) {
		return errors.New("say whose reply text to erase, with --probe ID or --incident ID")
	}
	return cmd.act(ctx, c, func(o onCall, actor string) (_ string, err error) {
		if what.IncidentID != 0 {
			err = o.store.EraseIncidentReplies(ctx, what.IncidentID, actor, cmd.Reason, time.Now())
		} else {
			err = o.store.EraseReply(ctx, what.ProbeID, actor, cmd.Reason, time.Now())
		}
		if err != nil {
			return "", err
		}
		enterNow(ctx, c, o.store)
		return fmt.Sprintf("Erased the reply text of %s. Its records stay, and packs still verify.", what), nil
	})
}
