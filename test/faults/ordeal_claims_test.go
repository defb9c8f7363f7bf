package faults

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"crosstalk/internal/sim"
)

func (o *ordeal) requests() []sim.LogLine {
	return slices.Concat(o.leaking.requests(), o.healthy.requests())
}

func (o *ordeal) wantEveryRequestRecorded() {
	unseen := map[string]bool{}
	for _, id := range column[string](o.installation, `SELECT id FROM probes JOIN outcomes ON probe_id = id WHERE status <> 'unsent'`) {
		unseen[id] = true
	}
	for _, request := range o.requests() {
		if !unseen[request.ClientRequestID] {
			o.t.Errorf("the simulator saw probe %q, which has no outcome, is stored as unsent, or came twice", request.ClientRequestID)
		}
		delete(unseen, request.ClientRequestID)
	}
	for _, id := range column[string](o.installation, `SELECT probe_id FROM outcomes WHERE status = 'answered'`) {
		if unseen[id] {
			o.t.Errorf("probe %s is stored as answered, but the simulator never saw it", id)
		}
	}
	o.wantNone("probes have no outcome", `probes LEFT JOIN outcomes ON probe_id = id WHERE probe_id IS NULL`)
	o.wantNone("rounds that completed lost a probe", `rounds r JOIN probes p ON p.round_id = r.id JOIN outcomes ON probe_id = p.id
		WHERE r.state = 'completed' AND status = 'lost'`)
	o.wantNone("rounds count their probes wrongly", `rounds r WHERE ended_at > 0 AND probes <> (SELECT count(*) FROM probes WHERE round_id = r.id)`)
	summed := column[int](o.installation, `SELECT sum(probes) FROM rollups WHERE grain = 86400`)[0]
	if sent := o.count(`outcomes WHERE status <> 'unsent'`); summed != sent {
		o.t.Errorf("the charts count %d probes of %d", summed, sent)
	}
}

func (o *ordeal) wantEveryFindingAlerted() {
	o.wantNone("findings are against a healthy endpoint", `findings WHERE target LIKE 'healthy%' AND kind <> 'blind'`)
	o.wantNone("probes leaked without a finding", `outcomes o WHERE verdict = 'leak' AND NOT EXISTS (SELECT 1 FROM findings WHERE probe_id = o.probe_id)`)
	o.wantNone("findings have no incident", `findings WHERE incident_id NOT IN (SELECT id FROM incidents)`)
	// A warning alerts only if it lasts. The last few fell due as the replicas stopped.
	// One that joined its group's page may still wait for the next update.
	o.wantNone("incidents lasted and were not alerted", `incidents i WHERE resolved_at = 0 AND alert_at < $1
		AND NOT EXISTS (SELECT 1 FROM deliveries d JOIN deliveries page ON page.id = d.id OR page.message = nullif(d.joined, '')
			WHERE d.incident_id = i.id AND d.notice = 'opened' AND page.state = 'sent')`, o.back.UnixMicro())

	const criticalOpenings = ` FROM deliveries d JOIN incidents i ON i.id = d.incident_id WHERE severity = 'critical' AND notice = 'opened'`
	for _, key := range column[string](o.installation, `SELECT DISTINCT coalesce(nullif(joined, ''), message)`+criticalOpenings) {
		pages := 0
		for _, id := range column[int64](o.installation, `SELECT i.id`+criticalOpenings+` AND $1 IN (joined, message)`, key) {
			for message := range strings.Lines(o.slack.String()) {
				if strings.Contains(message, `"Critical: `) && strings.Contains(message, fmt.Sprintf("|Incident %d\\u003e", id)) {
					pages++
				}
			}
		}
		// Only a sender that died before it could note its success sends again.
		attempts := column[int](o.installation, `SELECT attempts FROM deliveries WHERE message = $1`, key)[0]
		if pages == 0 || pages > attempts {
			o.t.Errorf("alert %q paged %d times in %d attempts", key, pages, attempts)
		}
	}
}

func (o *ordeal) wantNoIncidentDoubled() {
	o.wantNone("incidents opened beside another of their kind", `incidents a
		JOIN incidents b ON b.target = a.target AND b.kind = a.kind AND b.id > a.id
		JOIN events opened ON opened.incident_id = b.id AND opened.type = 'opened'
		WHERE NOT EXISTS (SELECT 1 FROM events WHERE incident_id = a.id AND type = 'resolved' AND id < opened.id)`)
	o.wantNone("incidents count their findings wrongly", `incidents i WHERE findings <> (SELECT count(*) FROM findings WHERE incident_id = i.id)`)
	o.wantNone("leaks are stored twice", `(SELECT 1 FROM findings WHERE donor_id > 0 GROUP BY kind, probe_id, donor_id HAVING count(*) > 1) twice`)
}

func (o *ordeal) wantEverySlotOnce() {
	o.wantSlotsEvery(ordealEvery)
	o.wantRunOnce(o.all)
}

// wantSlotsEvery checks that short rounds have a row for each slot, and no more.
// A target's first round is due at once, and not on the grid.
func (in *installation) wantSlotsEvery(interval time.Duration) {
	in.t.Helper()
	in.wantNone("slots are missing or doubled", `(
		SELECT slot - lag(slot) OVER (PARTITION BY target ORDER BY slot) AS gap, row_number() OVER (PARTITION BY target ORDER BY slot) AS nth
		FROM rounds WHERE kind = 'short') slots WHERE nth > 2 AND gap <> $1`, interval.Microseconds())
}

var roundEnded = regexp.MustCompile(`msg="round ended" target=\S+ round_id=(\d+)`)

func (in *installation) wantRunOnce(replicas []*replica) {
	in.t.Helper()
	ran := map[string]bool{}
	for _, r := range replicas {
		for _, match := range roundEnded.FindAllStringSubmatch(r.log.String(), -1) {
			if ran[match[1]] {
				in.t.Errorf("round %s ran twice", match[1])
			}
			ran[match[1]] = true
		}
	}
	if len(ran) == 0 {
		in.t.Error("no replica logged a round")
	}
}

func (o *ordeal) wantQuietOutage() {
	// A request that had just left takes a moment to arrive.
	quiet := o.noticed.Add(3 * time.Second)
	for _, request := range o.requests() {
		if request.Time.After(quiet) && request.Time.Before(o.back) {
			o.t.Errorf("probe %s arrived %s into the outage", request.ClientRequestID, request.Time.Sub(o.down))
		}
	}
	o.wantNone("probes were admitted during the outage", `probes WHERE created_at BETWEEN $1 AND $2`, o.down.UnixMicro(), o.back.Add(-time.Second).UnixMicro())

	// Only the latest slot is made up for.
	const during = `rounds WHERE kind = 'short' AND slot BETWEEN $1 AND $2`
	from, to := o.down.UnixMicro(), o.back.Add(-ordealEvery).UnixMicro()
	o.wantNone("slots of the outage are not shown as missed", during+` AND (state <> 'missed' OR probes > 0)`, from, to)
	if got, want := o.count(during, from, to), 2*ordealTargets*int((to-from)/ordealEvery.Microseconds()); got < want {
		o.t.Errorf("the outage shows as %d slots, want at least %d", got, want)
	}
	o.wantNone("short rounds overlapped, as in a burst", `rounds a JOIN rounds b ON b.target = a.target AND b.kind = a.kind AND b.id > a.id
		WHERE a.kind = 'short' AND a.started_at > 0 AND b.started_at > 0 AND b.started_at < a.ended_at`)
}
