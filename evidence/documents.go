package evidence

import "crosstalk/evidence/summary"

// documents returns the files that people read, by name.
func documents(*manifest, *summary.Summary, string) (map[string][]byte, error) {
	return map[string][]byte{}, nil
}
