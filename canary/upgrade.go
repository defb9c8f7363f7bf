package canary

// upgrade fills in what a document of an older version lacks. A target that was
// never probed has an empty document of version 1.
func (s *State) upgrade(from int) {}
