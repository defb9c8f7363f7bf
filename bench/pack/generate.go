package main

import (
	"encoding/hex"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"time"

	"crosstalk/canary"
	"crosstalk/store"
)

// The default schedules.
const (
	shortRounds = 288
	shortProbes = 7
	deepProbes  = 90
)

var columns = map[string]string{
	"rounds": "id target kind scenario slot snapshot_id state verdict reason probes started_at ended_at",
	"probes": "id round_id created_at marker_of tokens band_low band_high target tenant scenario purpose pinned prompt delivery",
	"outcomes": "probe_id sent_at uploaded first_token duration prompt_tokens reply_tokens cached_tokens http_status head tail caught " +
		"status verdict answer code finish request_id reply_id backend digest",
	"ledger_queue": "log kind ids",
}

// generator makes rows as a service would: the targets' interleaved, and with
// seeds, ids and digests that do not compress.
type generator struct {
	targets        []canary.Target
	snapshots      []string
	bands          []canary.Band
	bytes          *rand.ChaCha8
	random         *rand.Rand
	rounds, probes int64
	rows           map[string][][]any
}

func newGenerator(targets []canary.Target) *generator {
	g := &generator{targets: targets, bands: canary.Bands(targets[0].ContextTokens), bytes: rand.NewChaCha8([32]byte{}), rows: map[string][][]any{}}
	g.random = rand.New(g.bytes)
	for _, t := range targets {
		g.snapshots = append(g.snapshots, store.SnapshotID(t))
	}
	return g
}

// day gives a day's rows to load, a few thousand at a time. On the 15th of each
// month Crosstalk is down for two hours.
func (g *generator) day(start time.Time, load func(table string, rows [][]any) error) error {
	for n := range shortRounds {
		slot := start.Add(time.Duration(n) * 5 * time.Minute)
		for i := range g.targets {
			g.round(i, canary.ShortRound, slot, slot.Day() == 15 && slot.Hour()/2 == 3)
			if n == 12 {
				g.round(i, canary.DeepRound, slot, false)
			}
		}
		if len(g.rows["probes"]) < 2000 && n < shortRounds-1 {
			continue
		}
		for table, rows := range g.rows {
			if err := load(table, rows); err != nil {
				return fmt.Errorf("load %s: %w", table, err)
			}
		}
		clear(g.rows)
	}
	return nil
}

func (g *generator) add(table string, row ...any) { g.rows[table] = append(g.rows[table], row) }

func (g *generator) queue(target, kind string, ids ...int64) {
	list, _ := json.Marshal(ids)
	g.add("ledger_queue", target, kind, string(list))
}

func (g *generator) round(target int, kind canary.RoundKind, slot time.Time, missed bool) {
	g.rounds++
	name, at := g.targets[target].Name, slot.UnixMicro()+int64(target)*1_000_000
	if missed {
		g.add("rounds", g.rounds, name, string(kind), "", at, g.snapshots[target], "missed", "", "Crosstalk was not running, or could not reach its database.", 0, 0, at)
		g.queue(name, "round", g.rounds)
		return
	}
	ids, bands := make([]int64, shortProbes), g.bands[:3]
	if kind == canary.DeepRound {
		ids, bands = make([]int64, deepProbes), g.bands
	}
	started := at + g.random.Int64N(50_000)
	for i := range ids {
		g.probe(name, started+int64(i)*400_000, bands[i/2%len(bands)], i%2, i == len(ids)-1)
		ids[i] = g.probes
	}
	g.add("rounds", g.rounds, name, string(kind), "", at, g.snapshots[target], "completed", "pass", "", len(ids), started, started+int64(len(ids))*400_000)
	g.queue(name, "probe", ids...)
	g.queue(name, "round", g.rounds)
}

func (g *generator) probe(target string, at int64, band canary.Band, tenant int, control bool) {
	g.probes++
	scenario, purpose, verdict, answer := "ladder", "answer", "pass", "right"
	if control {
		scenario, purpose, verdict, answer = "control", "control", "", ""
	}
	tokens := band.High - g.random.IntN(band.High/2)
	g.add("probes", g.probes, g.rounds, at, 0, tokens, band.Low, band.High, target, [...]string{"alpha", "bravo"}[tenant], scenario, purpose, "",
		fmt.Sprintf(`{"version":1,"seed":%d,"bytes":%d}`, g.random.Uint64(), 4*tokens), `{"stream":true,"reply_tokens":96}`)
	random := make([]byte, 60)
	_, _ = g.bytes.Read(random) // It never fails.
	wait := 20_000 + g.random.Int64N(200_000)
	g.add("outcomes", g.probes, at+g.random.Int64N(5000), g.random.Int64N(3000), wait, wait+g.random.Int64N(150_000), tokens, 14+g.random.IntN(8), 0, 200,
		true, true, control, "answered", verdict, answer, "", "stop",
		"req_"+hex.EncodeToString(random[32:48]), "chatcmpl-"+hex.EncodeToString(random[48:]), "", random[:32])
}
