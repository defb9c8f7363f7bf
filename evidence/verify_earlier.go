package evidence

import (
	"slices"
	"strings"

	"golang.org/x/mod/sumdb/note"
	"golang.org/x/mod/sumdb/tlog"

	"crosstalk/evidence/ledger"
)

// history is a log's tree at the end of each page. Those are the only places at
// which a checkpoint is signed, so a pack can be held against any of them.
type history struct{ trees []tlog.Tree }

func (h *history) add(t tlog.Tree) { h.trees = append(h.trees, t) }

func (h *history) size() int64 { return h.trees[len(h.trees)-1].N }

func (h *history) has(t tlog.Tree) bool {
	i, ok := slices.BinarySearchFunc(h.trees, t.N, func(x tlog.Tree, n int64) int { return int(x.N - n) })
	return ok && h.trees[i] == t
}

// keys returns the pack's key, and those that its records say came before it.
func (v *verifier) keys() []note.Verifier {
	var former []string
	for _, e := range v.resets {
		former = append(former, strings.Fields(e.Get("old_key"))...)
	}
	keys := []note.Verifier{v.key}
	for _, text := range distinct(former) {
		if key, err := ledger.ParseKey(text); err == nil && key.KeyHash() != v.key.KeyHash() {
			keys = append(keys, key)
		}
	}
	return keys
}

// checkEarlier requires each log to extend every checkpoint of it that was signed
// before the pack was made. It names the first that each log fails.
func (v *verifier) checkEarlier(files []Earlier) {
	if len(files) == 0 {
		return
	}
	keys, problems := v.keys(), len(v.Problems)
	failed, held, later := map[string]bool{}, map[string]bool{}, 0
	for _, file := range files {
		for i, signed := range ledger.SplitNotes(file.Text) {
			c, err := ledger.OpenCheckpoint(signed, keys...)
			if err != nil {
				v.problem("%s: checkpoint %d: %v", file.Name, i+1, err)
				break
			}
			name, h, before := ledger.Describe(c.Log), v.roots[c.Log], len(v.Problems)
			switch {
			case failed[c.Log], h == nil && !v.manifest.AllTargets:
			case h != nil && h.has(c.Tree):
				v.Checkpoints, held[c.Log] = v.Checkpoints+1, true
			case h != nil && c.Tree.N <= h.size():
				v.problem("%s does not extend the checkpoint of %s in %s: its first %d leaves were rewritten", name, c.At, file.Name, c.Tree.N)
			case c.At > v.manifest.Made:
				later++
			case h == nil:
				v.problem("%s is missing from a pack of all targets, though %s has a checkpoint of it from %s", name, file.Name, c.At)
			default:
				v.problem("%s was cut back: it has %d leaves, and had %d at %s according to %s", name, h.size(), c.Tree.N, c.At, file.Name)
			}
			failed[c.Log] = failed[c.Log] || len(v.Problems) > before
		}
	}
	if later > 0 {
		v.notice("%d checkpoints were not used: they were signed after %s, when the pack says that it was made.", later, v.manifest.Made)
	}
	switch {
	case len(v.Problems) > problems:
	case v.Checkpoints == 0:
		v.problem("none of the checkpoints given is of this pack's logs and from before it was made, so it was held against nothing")
	case len(held) < len(v.roots):
		v.notice("%d of the pack's %d logs were held against no earlier checkpoint.", len(v.roots)-len(held), len(v.roots))
	}
}
