package ledger

import (
	"errors"
	"math/bits"
	"slices"

	"golang.org/x/mod/sumdb/tlog"
)

// Range stands for the leaves from Begin up to End by the hashes of the fewest
// whole subtrees that hold exactly them, left to right.
type Range struct {
	Begin  int64       `json:"begin"`
	End    int64       `json:"end"`
	Hashes []tlog.Hash `json:"hashes"`
}

// RangeAt returns an empty range that starts at that position.
func RangeAt(position int64) Range { return Range{Begin: position, End: position} }

// Len is the number of leaves.
func (r Range) Len() int64 { return r.End - r.Begin }

// Equal reports whether both stand for the same leaves.
func (r Range) Equal(other Range) bool {
	return r.Begin == other.Begin && r.End == other.End && slices.Equal(r.Hashes, other.Hashes)
}

// Add appends one leaf by its hash.
func (r *Range) Add(leaf tlog.Hash) { r.add(0, leaf) }

// add appends a subtree of 2^level leaves, and joins it with its left siblings.
func (r *Range) add(level int, hash tlog.Hash) {
	n := r.End >> level
	r.End += 1 << level
	for ; n&1 == 1 && (n-1)<<level >= r.Begin; n, level = n>>1, level+1 {
		last := len(r.Hashes) - 1
		hash, r.Hashes = tlog.NodeHash(r.Hashes[last], hash), r.Hashes[:last]
	}
	r.Hashes = append(r.Hashes, hash)
}

// mostLeaves keeps positions that come from a file clear of overflow.
const mostLeaves = 1 << 60

var errRange = errors.New("its hashes do not fit its place in the log")

// Join appends the range that follows r. After an error r is of no use.
func (r *Range) Join(next Range) error {
	if next.Begin != r.End || next.End < next.Begin || next.End > mostLeaves {
		return errRange
	}
	for _, hash := range next.Hashes {
		if r.End == next.End {
			return errRange
		}
		r.add(min(bits.TrailingZeros64(uint64(r.End)), bits.Len64(uint64(next.End-r.End))-1), hash)
	}
	if r.End != next.End {
		return errRange
	}
	return nil
}

// Tree returns the size and root hash of a range that begins at zero.
func (r Range) Tree() tlog.Tree {
	// TreeHash asks for just these subtrees, in this order, and so cannot fail.
	root, _ := tlog.TreeHash(r.End, tlog.HashReaderFunc(func([]int64) ([]tlog.Hash, error) { return r.Hashes, nil }))
	return tlog.Tree{N: r.End, Hash: root}
}
